"""Reading and writing by tensors of indices. Our ops clamp or drop a bad index; these raise."""

from collections.abc import Mapping, Sequence
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.ordering import take_along
from compute_bridges.torch.checks import OutOfRangeError
from compute_bridges.torch.lowerings.table import Call, Number, lowers, with_axis
from compute_bridges.torch.tensors import Unsupported

Indices = Mapping[int, ca.Value]
"""For some axes, in order, indices that are in range and broadcast against each other."""

_MASKS = (dtypes.bool_, dtypes.uint8)
_MODES = {
    "sum": "add",
    "mean": "add",
    "prod": "mul",
    "multiply": "mul",
    "amax": "max",
    "amin": "min",
}


def checked(call: Call, index: ca.Value, x: ca.Value, axis: int, wraps: bool = False) -> ca.Value:
    """`index`, for `axis` of `x`. If it `wraps`, a negative one counts from the end."""
    size = x.dims[axis]
    if not call.op.name().startswith("aten::_unsafe"):
        message = f"index {{}} is out of bounds for dimension {axis} with size {{size}}"
        bad = (index < (-size if wraps else 0)) | (index >= size)
        call.reject(bad, message, OutOfRangeError, index, size)
    return call.f.where(index < 0, index + size, index) if wraps else index


def take(call: Call, x: ca.Value, indices: Indices) -> ca.Value:
    """`x[indices]`, by NumPy's rules."""
    starts, axes, dims = _placed(call.f, x, indices)
    if x.shape.size == 0:
        return call.f.full(0, shape=x.shape.with_dims(dims))
    sizes = [1 if axis in indices else size for axis, size in enumerate(x.dims)]
    return call.f.gather(x, starts, slice_sizes=sizes, **axes)


def put(call: Call, x: ca.Value, indices: Indices, update: ca.Value, mode: str = "set") -> ca.Value:
    """`x` after `x[indices] = update`, or `+=`."""
    f = call.f
    starts, axes, dims = _placed(f, x, indices)
    if 0 in dims:
        return x
    update = f.reshape(update, dims=update.dims[max(update.rank - len(dims), 0) :])
    update = f.broadcast_to(call.cast(update, x.dtype), dims=dims)
    return f.scatter(x, starts, update, mode=_mode_for(x, mode), **axes)


def _placed(
    f: ca.Function, x: ca.Value, indices: Indices
) -> tuple[ca.Value, dict[str, Any], tuple[int, ...]]:
    """The starts and axes of a gather or scatter, and the sizes of what it moves."""
    axes = list(indices)
    batch = ca.broadcast_shapes(*(index.dims for index in indices.values()))
    dtype = ca.promote_types(*(index.dtype for index in indices.values()))
    columns = [f.broadcast_to(f.convert(i, dtype=dtype), dims=batch) for i in indices.values()]
    starts = f.concatenate([column[..., None] for column in columns], axis=-1)
    rest = tuple(size for axis, size in enumerate(x.dims) if axis not in indices)
    # The indices' own axes stand where the indexed axes were, or first if those lie apart.
    place = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
    offsets = [i if i < place else i + len(batch) for i in range(len(rest))]
    attributes = {"offset_axes": offsets, "collapsed_axes": axes, "indexed_axes": axes}
    return starts, attributes, (*rest[:place], *batch, *rest[place:])


def _mode_for(x: ca.Value, mode: str) -> str:
    return {"add": "max", "mul": "min"}.get(mode, mode) if x.dtype == dtypes.bool_ else mode


def _given(call: Call, x: ca.Value, indices: Sequence[ca.Value | None]) -> Indices:
    present = {axis: index for axis, index in enumerate(indices) if index is not None}
    if any(index.dtype in _MASKS for index in present.values()):
        raise Unsupported("how many elements its mask picks depends on data")
    return {axis: checked(call, index, x, axis, wraps=True) for axis, index in present.items()}


@lowers("index _unsafe_index")
def _index(call: Call, x: ca.Value, indices: Sequence[ca.Value | None]) -> ca.Value:
    return take(call, x, _given(call, x, indices))


@lowers("index_put _unsafe_index_put")
def _index_put(
    call: Call, x: ca.Value, indices: Sequence[ca.Value | None], update: ca.Value, accumulate: bool
) -> ca.Value:
    f = call.f
    (axis, mask), *others = [pair for pair in enumerate(indices) if pair[1] is not None]
    assert mask is not None
    later = x.rank - axis - mask.rank
    if others or mask.dtype not in _MASKS or update.shape.size != _size_of_last(update, later):
        return put(call, x, _given(call, x, indices), update, "add" if accumulate else "set")
    # Every place that the mask picks gets the same, so their number does not matter.
    mask = f.reshape(call.cast(mask, dtypes.bool_), dims=mask.dims + (1,) * later)
    update = call.cast(f.reshape(update, dims=update.dims[max(update.rank - later, 0) :]))
    if accumulate:
        update = x | update if x.dtype == dtypes.bool_ else x + update
    return f.where(mask, update, x)


def _size_of_last(x: ca.Value, count: int) -> int:
    return x.shape.with_dims(x.dims[max(x.rank - count, 0) :]).size


@lowers("embedding")
def _embedding(call: Call, table: ca.Value, index: ca.Value, *for_gradient: Any) -> ca.Value:
    return take(call, table, {0: checked(call, index, table, 0)})


def _along(
    call: Call, x: ca.Value, dim: int, index: ca.Value, wraps: bool = False
) -> tuple[ca.Value, Indices]:
    x, axis = with_axis(call.f, x, dim)
    return x, {axis: checked(call, call.f.reshape(index, dims=index.shape.size), x, axis, wraps)}


@lowers("index_select")
def _index_select(call: Call, x: ca.Value, dim: int, index: ca.Value) -> ca.Value:
    return take(call, *_along(call, x, dim, index))


@lowers("index_copy")
def _index_copy(call: Call, x: ca.Value, dim: int, index: ca.Value, update: ca.Value) -> ca.Value:
    return put(call, *_along(call, x, dim, index), update)


@lowers("index_fill")
def _index_fill(call: Call, x: ca.Value, dim: int, index: ca.Value, fill: Any) -> ca.Value:
    return put(call, *_along(call, x, dim, index, wraps=True), call.cast(fill))


@lowers("index_add")
def _index_add(
    call: Call, x: ca.Value, dim: int, index: ca.Value, update: ca.Value, *, alpha: Number
) -> ca.Value:
    if alpha != 1:
        scale = call.cast(alpha)
        update = update & scale if x.dtype == dtypes.bool_ else update * scale
    return put(call, *_along(call, x, dim, index), update, "add")


@lowers("gather")
def _gather(call: Call, x: ca.Value, dim: int, index: ca.Value, *, sparse_grad: bool) -> ca.Value:
    (x, axis), (index, _) = with_axis(call.f, x, dim), with_axis(call.f, index, dim)
    index = checked(call, index, x, axis)
    return take_along(call.f, _corner(call.f, x, index, axis), index, axis)


def _corner(f: ca.Function, x: ca.Value, index: ca.Value, whole: int | None = None) -> ca.Value:
    """`x` cut to the sizes of `index`, except along `whole`."""
    stops = [x.dims[axis] if axis == whole else size for axis, size in enumerate(index.dims)]
    return f.slice(x, starts=[0] * x.rank, stops=stops)


def put_along(
    f: ca.Function, x: ca.Value, axis: int, index: ca.Value, update: ca.Value, mode: str
) -> ca.Value:
    """Writes into each line of `x` along `axis`, by the matching line of `index`."""
    others = [other for other in range(x.rank) if other != axis]
    corner = f.scatter(
        _corner(f, x, index, axis),
        index[..., None],
        _corner(f, update, index) if update.rank else f.broadcast_to(update, dims=index.dims),
        offset_axes=(),
        collapsed_axes=[axis],
        indexed_axes=[axis],
        operand_batch_axes=others,
        index_batch_axes=others,
        mode=_mode_for(x, mode),
    )
    return corner if corner.dims == x.dims else f.dynamic_update_slice(x, corner, *[0] * x.rank)


@lowers("scatter_add")
def _scatter_add(call: Call, x: ca.Value, dim: int, index: ca.Value, update: ca.Value) -> ca.Value:
    return _scatter(call, x, dim, index, update, "add")


@lowers("scatter scatter_reduce")
def _scatter(
    call: Call,
    x: ca.Value,
    dim: int,
    index: ca.Value,
    update: ca.Value | Number,
    reduce: str = "set",
    include_self: bool = True,
) -> ca.Value:
    if index.shape.size == 0:
        return x
    f, mode = call.f, _MODES.get(reduce, reduce)
    (x, axis), (index, _) = with_axis(f, x, dim), with_axis(f, index, dim)
    index = checked(call, index, x, axis)
    if not include_self:
        bounds = {"max": ca.lowest, "min": ca.highest}
        neutral = bounds[mode](x.dtype) if mode in bounds else int(mode == "mul")
        x = put_along(f, x, axis, index, call.cast(neutral), "set")
    result = put_along(f, x, axis, index, call.cast(update), mode)
    if reduce != "mean":
        return result
    counts = f.full(int(include_self), shape=ca.Shape("int32", x.dims))
    counts = call.cast(f.maximum(put_along(f, counts, axis, index, f.constant(1), "add"), 1))
    if x.dtype in dtypes.INTEGER:  # The mean is rounded down.
        return f.div(result, counts) - call.cast(f.rem(result, counts) < 0)
    return result / counts


@lowers("masked_scatter")
def _masked_scatter(call: Call, x: ca.Value, mask: ca.Value, source: ca.Value) -> ca.Value:
    f, size = call.f, source.shape.size
    x, mask = (f.reshape(f.broadcast_to(y, dims=call.out.dims), dims=-1) for y in (x, mask))
    counts = f.cumsum(f.convert(mask, dtype="int32"), axis=0)
    call.reject(counts[-1] > size, "the source has fewer elements than the mask has ones")
    return f.where(mask, f.take(f.reshape(source, dims=size), counts - 1), x) if size else x
