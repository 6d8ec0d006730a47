"""Ops that rearrange, repeat, join or reinterpret elements."""

from collections.abc import Sequence
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_bridges.torch import layouts
from compute_bridges.torch.lowerings.table import Call, Number, lowers


@lowers(
    "_reshape_alias _to_copy _unsafe_view alias clone detach lift_fresh lift_fresh_copy squeeze "
    "unsqueeze view.default prims::clone prims::collapse prims::collapse_view "
    "prims::convert_element_type prims::copy_strided prims::device_put prims::reshape "
    "prims::split_dim prims::squeeze prims::view_of"
)
def _same_elements(call: Call, x: ca.Value | Number, *arguments: Any) -> ca.Value:
    return call.f.reshape(call.cast(x), dims=call.out.dims)


@lowers("copy")
def _copy(call: Call, destination: ca.Value, x: ca.Value, non_blocking: bool) -> ca.Value:
    return _expand(call, call.cast(x))


@lowers("expand")
def _expand(call: Call, x: ca.Value, *sizes: Any, implicit: bool = False) -> ca.Value:
    return call.f.broadcast_to(x, dims=call.out.dims)


@lowers("prims::broadcast_in_dim")
def _broadcast(call: Call, x: ca.Value, dims: Sequence[int], axes: Sequence[int]) -> ca.Value:
    return call.f.broadcast_in_dim(x, dims=dims, axes=axes)


@lowers("permute prims::transpose")
def _permute(call: Call, x: ca.Value, axes: Sequence[int]) -> ca.Value:
    return call.f.transpose(x, axes=axes)


@lowers("t transpose")
def _transpose(call: Call, x: ca.Value, first: int = 0, second: int = -1) -> ca.Value:
    if x.rank < 2 or first % x.rank == second % x.rank:
        return x
    return call.f.swap_axes(x, axes=(first, second))


@lowers("flip prims::rev")
def _flip(call: Call, x: ca.Value, axes: Sequence[int]) -> ca.Value:
    return call.f.reverse(x, axes=axes) if x.rank else x


@lowers("repeat")
def _repeat(call: Call, x: ca.Value, counts: Sequence[int]) -> ca.Value:
    sizes = (1,) * (len(counts) - x.rank) + x.dims
    dims = [n for pair in zip(counts, sizes, strict=True) for n in pair]
    x = call.f.reshape(x, dims=sizes)
    return call.f.broadcast_in_dim(x, dims=dims, axes=range(1, len(dims), 2))


@lowers("cat prims::cat")
def _cat(call: Call, parts: Sequence[ca.Value], axis: int) -> ca.Value:
    # An empty vector may be joined to a tensor of any rank.
    return call.f.concatenate([call.cast(x) for x in parts if x.shape.size != 0], axis=axis)


@lowers("constant_pad_nd")
def _pad(call: Call, x: ca.Value, amounts: Sequence[int], fill: Number) -> ca.Value:
    pairs = list(zip(amounts[::2], amounts[1::2], strict=True))  # From the last axis backwards.
    return call.f.pad(x, call.cast(fill), padding=[(0, 0)] * (x.rank - len(pairs)) + pairs[::-1])


@lowers("view_as_real")
def _parts(call: Call, x: ca.Value) -> ca.Value:
    f = call.f
    return f.concatenate(f.real(x)[..., None], f.imag(x)[..., None], axis=-1)


@lowers("view_as_complex")
def _from_parts(call: Call, x: ca.Value) -> ca.Value:
    return call.f.complex(x[..., 0], x[..., 1])


@lowers("view.dtype prims::view_of_dtype")
def _bitcast(call: Call, x: ca.Value, dtype: Any) -> ca.Value:
    f, out = call.f, call.out.dtype
    x = _parts(call, x) if x.dtype in dtypes.COMPLEX else x
    x = f.convert(x, dtype="uint8") if x.dtype == dtypes.bool_ else x
    target = dtypes.uint8 if out == dtypes.bool_ else dtypes.real_part(out)
    if target.itemsize > x.dtype.itemsize:
        x = f.reshape(x, dims=(-1, target.itemsize // x.dtype.itemsize))
    x = f.bitcast(x, dtype=target)
    return _from_parts(call, f.reshape(x, dims=(-1, 2))) if out in dtypes.COMPLEX else x


@lowers("as_strided prims::as_strided")
def _as_strided(call: Call, *arguments: Any) -> ca.Value:
    owner = call.tracer.owner(call.arguments[0])
    return layouts.viewed(call.f, call.tracer.value(owner), owner, call.results)


@lowers("as_strided_scatter prims::as_strided_scatter")
def _as_strided_scatter(call: Call, x: ca.Value, update: ca.Value, *geometry: Any) -> ca.Value:
    f, tensor = call.f, call.arguments[0]
    memory = f.reshape(layouts.as_stored(f, x, tensor), dims=-1)
    memory = layouts.written(
        f, memory, layouts.places(tensor.as_strided(*geometry), tensor), update
    )
    return f.take(memory, layouts.places(tensor, tensor))


@lowers("resize resize_as")
def _resize(call: Call, x: ca.Value, sizes: Any) -> ca.Value:
    """It keeps the start of the memory. What it adds is unspecified."""
    f = call.f
    memory = f.reshape(layouts.as_stored(f, x, call.arguments[0]), dims=-1)
    memory = f.pad(memory, call.cast(0), padding=[(0, call.out.size - memory.shape.size)])
    return f.take(memory, layouts.places(call.results, call.results))
