"""Reductions and running reductions."""

import math
from collections.abc import Sequence
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.family import widen
from compute_bridges.torch.lowerings.table import Call, lowers, with_axis

Dims = Sequence[int] | int | None


def _axes(call: Call, x: ca.Value, dims: Dims) -> list[int]:
    """No axes means all, except to the prims and to `any` and `all`."""
    literal = call.op.namespace == "prims" or call.op._overloadname == "dims"
    dims = [dims] if isinstance(dims, int) else dims
    if dims is None or not (dims or literal) or not x.rank:
        return list(range(x.rank))
    return list(dims)


@lowers("sum prims::sum")
def _sum(call: Call, x: ca.Value, dims: Dims = None, *_: Any, **__: Any) -> ca.Value:
    reduce = call.f.reduce_or if call.out.dtype == dtypes.bool_ else call.f.reduce_sum
    return reduce(call.cast(x), axes=_axes(call, x, dims))


@lowers("prod prims::prod")
def _prod(call: Call, x: ca.Value, dims: Dims = None, *_: Any, **__: Any) -> ca.Value:
    reduce = call.f.reduce_and if call.out.dtype == dtypes.bool_ else call.f.reduce_prod
    return reduce(call.cast(x), axes=_axes(call, x, dims))


@lowers("mean")
def _mean(call: Call, x: ca.Value, dims: Dims = None, keep: bool = False) -> ca.Value:
    """Unlike a sum, it does not first round `x` to a 16-bit `dtype=`."""
    if x.dtype != call.out.dtype:
        x = call.cast(x, dtypes.accumulator(call.out.dtype))
    return call.f.reduce_mean(x, axes=_axes(call, x, dims))


@lowers("amax max.default prims::amax")
def _max(call: Call, x: ca.Value, dims: Dims = None, *_: Any, **__: Any) -> ca.Value:
    return call.f.reduce_max(x, axes=_axes(call, x, dims))


@lowers("amin min.default prims::amin")
def _min(call: Call, x: ca.Value, dims: Dims = None, *_: Any, **__: Any) -> ca.Value:
    return call.f.reduce_min(x, axes=_axes(call, x, dims))


@lowers("any")
def _any(call: Call, x: ca.Value, dims: Dims = None, keep: bool = False) -> ca.Value:
    return _max(call, call.cast(x, dtypes.bool_), dims)


@lowers("all")
def _all(call: Call, x: ca.Value, dims: Dims = None, keep: bool = False) -> ca.Value:
    return _min(call, call.cast(x, dtypes.bool_), dims)


@lowers("prims::var")
def _var(call: Call, x: ca.Value, dims: Dims, correction: float | None, **_: Any) -> ca.Value:
    f, x, axes = call.f, widen(x), _axes(call, x, dims)
    centred = x - f.reduce_mean(x, axes=axes, keep_dims=True)
    squares = f.reduce_sum(f.real(centred * f.conj(centred)), axes=axes)
    count = math.prod(x.dims[axis] for axis in axes)
    return squares / max(count - (1 if correction is None else correction), 0)


def _lines(f: ca.Function, x: ca.Value, dim: int | None) -> tuple[ca.Value, int]:
    return (f.reshape(x, dims=-1), 0) if dim is None else with_axis(f, x, dim)


@lowers("argmax")
def _argmax(call: Call, x: ca.Value, dim: int | None, keep: bool) -> ca.Value:
    x, axis = _lines(call.f, x, dim)
    return call.f.argmax(x, axis=axis)


@lowers("argmin")
def _argmin(call: Call, x: ca.Value, dim: int | None, keep: bool) -> ca.Value:
    x, axis = _lines(call.f, x, dim)
    return call.f.argmin(x, axis=axis)


@lowers("max.dim")
def _max_and_where(call: Call, x: ca.Value, dim: int, keep: bool) -> Any:
    return _max(call, x, dim), _argmax(call, x, dim, keep)


@lowers("min.dim")
def _min_and_where(call: Call, x: ca.Value, dim: int, keep: bool) -> Any:
    return _min(call, x, dim), _argmin(call, x, dim, keep)


@lowers("cumsum")
def _cumsum(call: Call, x: ca.Value, dim: int) -> ca.Value:
    x, axis = with_axis(call.f, call.cast(x), dim)
    return call.f.cumsum(x, axis=axis)


@lowers("cumprod")
def _cumprod(call: Call, x: ca.Value, dim: int) -> ca.Value:
    x, axis = with_axis(call.f, call.cast(x), dim)
    return call.f.cumprod(x, axis=axis)


@lowers("cummax")
def _cummax(call: Call, x: ca.Value, dim: int) -> Any:
    x, axis = with_axis(call.f, x, dim)
    return _with_places(call.f, x, call.f.cummax(x, axis=axis), axis)


@lowers("cummin")
def _cummin(call: Call, x: ca.Value, dim: int) -> Any:
    x, axis = with_axis(call.f, x, dim)
    return _with_places(call.f, x, call.f.cummin(x, axis=axis), axis)


def _with_places(f: ca.Function, x: ca.Value, best: ca.Value, axis: int) -> Any:
    """`best`, and where each comes from: the last of equal elements, or the last NaN."""
    places = f.iota(shape=ca.Shape("int32", x.dims), axis=axis)
    return best, f.cummax(f.where((x == best) | (x != x), places, 0), axis=axis)
