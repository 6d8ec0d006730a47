"""The parts that the usages of several families share."""

from collections.abc import Callable
from typing import Any

import compute_api as ca
from compute_api import dtypes
from conformance_tests.choices import Choices
from conformance_tests.helpers.folds import last_nonzero, usual, usual_ops_for


def use_reshape(c: Choices, x: ca.Value) -> Any:
    """Adds an op that gives `x` other sizes."""
    dims, rest = [], x.shape.size
    for _ in range(c.pick((0, 1, 1, 1, 2, 2, 3, 6))):
        dims.append(c.pick([n for n in (*x.dims, *range(1, 18), 64) if n and rest % n == 0]))
        rest //= dims[-1]
    return c.apply(x, dims=c.shuffled([*dims, rest]))


def draw_epsilon(c: Choices) -> float:
    """The epsilon of a norm."""
    return c.pick((1e-5, 1e-5, 1.0, 0.0))


def draw_widening(c: Choices, x: ca.Value) -> dict[str, Any]:
    """No attributes, or a `result_dtype` that is wider than that of `x`."""
    kinds = (dtypes.SIGNED, dtypes.UNSIGNED, dtypes.FLOAT, dtypes.COMPLEX)
    kind = next(kind for kind in kinds if x.dtype in kind)
    wider = frozenset(d for d in kind if d.itemsize > x.dtype.itemsize)
    return {"result_dtype": c.dtype(wider)} if wider and c.chance(0.25) else {}


def draw_reducer(c: Choices, x: ca.Value) -> Callable[..., ca.Value]:
    """An associative region for the elements of `x`."""
    return c.pick([*map(usual, usual_ops_for(x.dtype)), last_nonzero])


def draw_window(c: Choices, rank: int) -> dict[str, Any]:
    """The window, strides and padding for `rank` axes, of which up to two slide."""
    sliding = c.shuffled(range(rank))[-2:]

    def each(*options: Any) -> list[Any]:
        return [c.pick(options) if axis in sliding else options[0] for axis in range(rank)]

    pairs = each((0, 0), (0, 0), (1, 1), (0, 2), (2, 1))
    padding = c.pick((pairs, pairs, "same", "valid"))
    return {"window": each(1, 2, 2, 3, 3, 5), "strides": each(1, 1, 2, 3), "padding": padding}


def draw_part(c: Choices, size: int) -> int:
    """How much to take of an axis of `size`."""
    return c.pick((size, min(size, 1), c.between(min(size, 1), size)))


def draw_indexed_windows(
    c: Choices, x: ca.Value
) -> tuple[ca.Value, list[int], list[int], dict[str, Any]]:
    """The indices, the sizes of a window, those of all windows together, and the axes."""
    order = c.shuffled(range(x.rank))
    batch = [order.pop() for _ in range(min(c.pick((0, 0, 0, 0, 0, 1, 2, 2)), x.rank - 1))]
    indexed = order[: c.pick((1, 1, 1, 2, 3))]
    collapsed = sorted(axis for axis in indexed if not c.chance(0.3))
    sizes = [1 if a in collapsed + batch else draw_part(c, n) for a, n in enumerate(x.dims)]
    counts = [c.pick((c.size(), x.dims[indexed[0]])) for _ in range(c.pick((1, 1, 1, 0, 2)))]
    places = c.shuffled(range(len(batch) + len(counts)))
    placed = zip(places, [*[x.dims[axis] for axis in batch], *counts], strict=True)
    leading = [size for _, size in sorted(placed)]
    window = [size for axis, size in enumerate(sizes) if axis not in collapsed + batch]
    offset = sorted(c.shuffled(range(len(leading) + len(window)))[len(leading) :])
    dims = list(leading)
    for axis, size in zip(offset, window, strict=True):
        dims.insert(axis, size)
    axes = {
        "offset_axes": offset,
        "collapsed_axes": collapsed,
        "indexed_axes": indexed,
        "operand_batch_axes": batch,
        "index_batch_axes": places[: len(batch)],
        "indices_are_sorted": c.chance(0.2),
    }
    return c.indices([*leading, len(indexed)], x.dims[indexed[0]]), sizes, dims, axes
