"""Views of a part of a tensor, and the ops that write such a part back."""

import itertools
from collections.abc import Sequence

import numpy as np

import compute_api as ca
from compute_api.named_sizes import larger, smaller
from compute_bridges.torch.lowerings.indexing import put, take
from compute_bridges.torch.lowerings.table import Call, lowers, with_axis


@lowers("slice")
def _slice(
    call: Call, x: ca.Value, axis: int, start: int | None, stop: int | None, step: int
) -> ca.Value:
    return call.f.subscript(x, index=(*[slice(None)] * (axis % x.rank), slice(start, stop, step)))


@lowers("select")
def _select(call: Call, x: ca.Value, axis: int, index: int) -> ca.Value:
    return call.f.index_in_dim(x, index=index, axis=axis)


@lowers("split_with_sizes unsafe_split_with_sizes")
def _split(call: Call, x: ca.Value, sizes: Sequence[int], axis: int) -> list[ca.Value]:
    bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [call.f.slice_in_dim(x, start=start, stop=stop, axis=axis) for start, stop in bounds]


@lowers("slice_scatter")
def _slice_scatter(
    call: Call,
    x: ca.Value,
    update: ca.Value,
    axis: int,
    start: int | None,
    stop: int | None,
    step: int,
) -> ca.Value:
    axis = axis % x.rank
    if step > 1:
        places = np.array(range(x.dims[axis])[start:stop:step], np.int32)
        return put(call, x, {axis: call.f.constant(places)}, call.cast(update))
    return _written_from(call, x, update, axis, 0 if start is None else start)


def _written_from(call: Call, x: ca.Value, update: ca.Value, axis: int, start: int) -> ca.Value:
    size = x.dims[axis]
    start = larger(start + size, 0) if start < 0 else smaller(start, size)
    corner = [start if other == axis else 0 for other in range(x.rank)]
    return call.f.dynamic_update_slice(x, call.cast(update), *corner)


@lowers("select_scatter")
def _select_scatter(call: Call, x: ca.Value, update: ca.Value, axis: int, index: int) -> ca.Value:
    return _written_from(call, x, call.f.expand_dims(update, axes=axis), axis % x.rank, index)


@lowers("unfold")
def _unfold(call: Call, x: ca.Value, dim: int, size: int, step: int) -> ca.Value:
    x, axis = with_axis(call.f, x, dim)
    starts = np.arange(0, x.dims[axis] - size + 1, step, dtype=np.int32)
    windows = call.f.take(x, np.add.outer(starts, np.arange(size, dtype=np.int32)), axis=axis)
    return _moved_last(call.f, windows, axis + 1)


@lowers("diagonal")
def _diagonal(call: Call, x: ca.Value, offset: int, first: int, second: int) -> ca.Value:
    x, indices = _diagonal_last(call.f, x, offset, first, second)
    return take(call, x, indices)


@lowers("diagonal_scatter")
def _diagonal_scatter(
    call: Call, x: ca.Value, update: ca.Value, offset: int, first: int, second: int
) -> ca.Value:
    moved, indices = _diagonal_last(call.f, x, offset, first, second)
    back = np.argsort(_last(x.rank, first, second)).tolist()
    return call.f.transpose(put(call, moved, indices, update), axes=back)


def _diagonal_last(
    f: ca.Function, x: ca.Value, offset: int, first: int, second: int
) -> tuple[ca.Value, dict[int, ca.Value]]:
    """`x` with the two axes last, and the indices of the diagonal along them."""
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(x.dims[first] - row, x.dims[second] - column), 0)
    steps = f.iota(shape=ca.Shape("int32", (length,)))
    return _moved_last(f, x, first, second), {x.rank - 2: steps + row, x.rank - 1: steps + column}


def _moved_last(f: ca.Function, x: ca.Value, *axes: int) -> ca.Value:
    return f.transpose(x, axes=_last(x.rank, *axes))


def _last(rank: int, *axes: int) -> list[int]:
    last = [axis % rank for axis in axes]
    return [axis for axis in range(rank) if axis not in last] + last
