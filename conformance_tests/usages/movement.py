"""Ops that move data to places that are known beforehand."""

from typing import Any

import compute_api as ca
from conformance_tests.usages.choices import ARRAYS, MATRICES, Choices, usages


def _reshape(c: Choices, x: ca.Value) -> Any:
    dims, rest = [], x.shape.size
    for _ in range(c.pick((0, 1, 1, 1, 2, 2, 3, 6))):
        dims.append(c.pick([n for n in (*x.dims, *range(1, 18), 64) if n and rest % n == 0]))
        rest //= dims[-1]
    return c.apply(x, dims=c.shuffled([*dims, rest]))


def _collapse(c: Choices, x: ca.Value) -> Any:
    first = c.between(0, x.rank - 2)
    return c.apply(x, axes=tuple(range(first, c.between(first + 2, x.rank))))


def _grown(c: Choices, x: ca.Value) -> list[int]:
    return [c.size() if n == 1 else n for n in x.dims]


def _broadcast_in_dim(c: Choices, x: ca.Value) -> Any:
    places = c.shuffled(range(x.rank + c.between(1, 2)))
    axes = places[: x.rank] if c.chance(0.3) else sorted(places[: x.rank])
    sizes = dict(zip(axes, _grown(c, x), strict=True))
    dims = [sizes[axis] if axis in sizes else c.size() for axis in sorted(places)]
    return c.apply(x, dims=dims, axes=axes)


def _concatenate(c: Choices, x: ca.Value) -> Any:
    axis, pieces = c.axis(x), [x]
    for _ in range(c.between(1, 3)):
        size = c.pick((x.dims[axis], x.dims[axis], 1, 0, c.size()))
        pieces.append(c.operand(x.dtype, [*x.dims[:axis], size, *x.dims[axis + 1 :]]))
    return c.apply(*c.shuffled(pieces), axis=axis)


def _pad(c: Choices, x: ca.Value) -> Any:
    ends, axes = (1, 0, 0, 2, 3, -1, -2), c.axes(x)
    padding = [
        (c.pick(ends), c.pick(ends), c.pick((0, 0, 0, 1, 2))) if axis in axes else (0, 0, 0)
        for axis in range(x.rank)
    ]
    return c.apply(x, 0 if c.chance(0.4) else c.operand(x.dtype), padding=padding)


def _range(c: Choices, size: int) -> tuple[int, int, int]:
    start = c.between(0, size // 2) * c.chance()
    stop = size - c.between(0, size - start) * c.chance()
    return start, stop, c.pick((1, 1, 1, 2, 3))


def _slice(c: Choices, x: ca.Value) -> Any:
    starts, stops, strides = zip(*[_range(c, size) for size in x.dims], strict=True)
    return c.apply(x, starts=starts, stops=stops, strides=strides)


def _slice_in_dim(c: Choices, x: ca.Value) -> Any:
    axis = c.axis(x)
    start, stop, stride = _range(c, x.dims[axis])
    return c.apply(x, start=start, stop=stop, stride=stride, axis=axis)


def _index_in_dim(c: Choices, x: ca.Value) -> Any:
    axis = c.axis(x)
    return c.apply(x, index=c.between(0, x.dims[axis] - 1), axis=axis, keep_dims=c.chance())


def _subscript(c: Choices, x: ca.Value) -> Any:
    index: list[Any] = [
        c.pick((slice(*_range(c, n)), slice(None, None, -1), n // 2)) for n in x.dims
    ]
    return x[tuple(index)]


USAGES = {
    **usages("reshape dynamic_reshape", _reshape),
    **usages("collapse", _collapse, MATRICES),
    **usages("squeeze", lambda c, x: c.apply(x)),
    **usages("expand_dims", lambda c, x: c.apply(x, axes=c.between(0, x.rank)), range(8)),
    **usages("transpose", lambda c, x: c.apply(x, axes=c.shuffled(range(x.rank))[::-1]), MATRICES),
    **usages("swap_axes", lambda c, x: c.apply(x, axes=c.shuffled(range(x.rank))[:2]), MATRICES),
    **usages("reverse", lambda c, x: c.apply(x, axes=c.axes(x)), ARRAYS),
    **usages("broadcast", lambda c, x: c.apply(x, dims=[c.size()]), range(8)),
    **usages("broadcast_to", lambda c, x: c.apply(x, dims=[c.size(), *_grown(c, x)]), range(8)),
    **usages("broadcast_in_dim", _broadcast_in_dim, range(7)),
    **usages("concatenate", _concatenate, ARRAYS),
    **usages("pad", _pad, ARRAYS),
    **usages("slice", _slice, ARRAYS),
    **usages("slice_in_dim", _slice_in_dim, ARRAYS),
    **usages("index_in_dim", _index_in_dim, ARRAYS),
    **usages("subscript", _subscript, ARRAYS),
    **usages(
        "lower_triangle upper_triangle",
        lambda c, x: c.apply(x, diagonal=c.pick((0, 1, -1, 3))),
        MATRICES,
    ),
}
