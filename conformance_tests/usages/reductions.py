"""Reductions, scans, windows and sorts."""

from collections.abc import Callable
from typing import Any

import compute_api as ca
from compute_api import dtypes
from conformance_tests.helpers.folds import last_nonzero, usual, usual_ops_for
from conformance_tests.usages.choices import ARRAYS, Choices, usages


def window(c: Choices, rank: int) -> dict[str, Any]:
    """The window, strides and padding for `rank` axes, of which up to two slide."""
    sliding = c.shuffled(range(rank))[-2:]

    def each(*options: Any) -> list[Any]:
        return [c.pick(options) if axis in sliding else options[0] for axis in range(rank)]

    pairs = each((0, 0), (0, 0), (1, 1), (0, 2), (2, 1))
    padding = c.pick((pairs, pairs, "same", "valid"))
    return {"window": each(1, 2, 2, 3, 3, 5), "strides": each(1, 1, 2, 3), "padding": padding}


def _reducer(c: Choices, x: ca.Value) -> Callable[..., ca.Value]:
    return c.pick([*map(usual, usual_ops_for(x.dtype)), last_nonzero])


def _reduce(c: Choices, x: ca.Value) -> Any:
    if not c.chance(0.25):
        return c.apply(_reducer(c, x), x, c.operand(x.dtype), axes=c.axes(x))
    y = c.operand(c.dtype(dtypes.INTEGER), x.dims)
    first, second = _reducer(c, x), _reducer(c, y)
    return c.apply(
        lambda f, a, i, b, j: (first(f, a, b), second(f, i, j)),
        (x, y),
        (c.operand(x.dtype), c.operand(y.dtype)),
        axes=c.axes(x),
    )


def _reduce_window(c: Choices, x: ca.Value) -> Any:
    dilations = {
        name: [c.between(1, 2) for _ in x.dims]
        for name in ("base_dilation", "window_dilation")
        if c.chance(0.25)
    }
    return c.apply(_reducer(c, x), x, c.operand(x.dtype), **window(c, x.rank), **dilations)


def _select_and_scatter(c: Choices, x: ca.Value) -> Any:
    geometry, initial = window(c, x.rank), c.operand(x.dtype)
    source = c.operand(x.dtype, c.f.reduce_window(last_nonzero, x, initial, **geometry).dims)
    select, scatter = c.pick(("greater_equal", "less", "greater")), c.pick(usual_ops_for(x.dtype))
    return c.apply(usual(select), usual(scatter), x, source, initial, **geometry)


def _sort_by(c: Choices, x: ca.Value) -> Any:
    # Only the total order is a strict weak order on floats that may be NaN.
    name, total_order = c.pick(("less", "greater")), x.dtype in dtypes.ANY_FLOAT
    others = [c.operand(c.dtype(), x.dims) for _ in range(c.between(0, 2))]
    return c.apply(
        lambda f, a, b, *_: getattr(f, name)(a, b, total_order=total_order),
        x,
        *others,
        axis=c.axis(x),
    )


def _top_k(c: Choices, x: ca.Value) -> Any:
    axis = c.axis(x)
    size = x.dims[axis]
    return c.apply(x, k=min(size, c.pick((1, c.size(), c.between(0, size)))), axis=axis)


USAGES = {
    **usages(
        "reduce_sum reduce_prod reduce_max reduce_min reduce_mean reduce_and reduce_or reduce_xor",
        lambda c, x: c.apply(x, axes=c.axes(x), keep_dims=c.chance()),
    ),
    **usages(
        "argmax argmin", lambda c, x: c.apply(x, axis=c.axis(x), keep_dims=c.chance()), ARRAYS
    ),
    **usages(
        "cumsum cumprod cummax cummin",
        lambda c, x: c.apply(x, axis=c.axis(x), reverse=c.chance()),
        ARRAYS,
    ),
    **usages("reduce", _reduce),
    **usages("reduce_window", _reduce_window, ARRAYS),
    **usages("select_and_scatter", _select_and_scatter, ARRAYS),
    **usages(
        "sort argsort", lambda c, x: c.apply(x, axis=c.axis(x), descending=c.chance()), ARRAYS
    ),
    **usages("sort_by", _sort_by, ARRAYS),
    **usages("top_k", _top_k, ARRAYS),
}
