"""Ops that move data to places that are themselves data."""

from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.scattering import MODE_DTYPES
from conformance_tests.usages.choices import ARRAYS, Choices, usages


def _part(c: Choices, size: int) -> int:
    return c.pick((size, min(size, 1), c.between(min(size, 1), size)))


def _starts(c: Choices, x: ca.Value) -> list[ca.Value]:
    if c.chance(0.3):
        return [c.indices([x.rank], max(x.dims))]
    first = c.indices([], x.dims[0])
    return [first, *[c.operand(first.dtype, [], (-1, size)) for size in x.dims[1:]]]


def _dynamic_slice(c: Choices, x: ca.Value) -> Any:
    return c.apply(x, *_starts(c, x), sizes=[_part(c, size) for size in x.dims])


def _dynamic_update_slice(c: Choices, x: ca.Value) -> Any:
    return c.apply(x, c.operand(x.dtype, [_part(c, size) for size in x.dims]), *_starts(c, x))


def _take(c: Choices, x: ca.Value) -> Any:
    axis, dims = c.axis(x), [c.size() for _ in range(c.pick((1, 1, 0, 2)))]
    return c.apply(x, c.indices(dims, x.dims[axis]), axis=axis)


def _windows(c: Choices, x: ca.Value) -> tuple[ca.Value, list[int], list[int], dict[str, Any]]:
    """The indices, the sizes of a window, those of all windows together, and the axes."""
    order = c.shuffled(range(x.rank))
    batch = [order.pop() for _ in range(min(c.pick((0, 0, 0, 0, 0, 1, 2, 2)), x.rank - 1))]
    indexed = order[: c.pick((1, 1, 1, 2, 3))]
    collapsed = sorted(axis for axis in indexed if not c.chance(0.3))
    sizes = [1 if a in collapsed + batch else _part(c, n) for a, n in enumerate(x.dims)]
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


def _gather(c: Choices, x: ca.Value) -> Any:
    indices, sizes, _, axes = _windows(c, x)
    return c.apply(x, indices, slice_sizes=sizes, **axes)


def _scatter(c: Choices, x: ca.Value) -> Any:
    if c.is_like_a_model():  # The gradient of an embedding.
        places = c.operand(dtypes.int32, [c.size(), 1], (-1, x.dims[0]))
        rows = c.operand(x.dtype, [places.dims[0], *x.dims[1:]])
        first: dict[str, Any] = {"collapsed_axes": [0], "indexed_axes": [0]}
        return c.apply(x, places, rows, mode="add", offset_axes=range(1, x.rank), **first)
    indices, _, dims, axes = _windows(c, x)
    modes: list[Any] = [mode for mode, allowed in MODE_DTYPES.items() if x.dtype in allowed]
    if x.dtype in ca.OPS["bitwise_xor"].dtypes:
        modes.append(lambda f, current, update: current ^ update)
    return c.apply(x, indices, c.operand(x.dtype, dims), mode=c.pick(modes), **axes)


USAGES = {
    **usages("dynamic_slice", _dynamic_slice, ARRAYS),
    **usages("dynamic_update_slice", _dynamic_update_slice, ARRAYS),
    **usages("take", _take, range(1, 7)),
    **usages("gather", _gather, range(1, 7)),
    **usages("scatter", _scatter, range(1, 7)),
}
