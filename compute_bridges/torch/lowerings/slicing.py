"""Views of a part of a tensor, and the ops that write such a part back."""

import itertools
from collections.abc import Sequence

import numpy as np

import compute_api as ca
from compute_bridges.torch.lowerings.indexing import put, take
from compute_bridges.torch.lowerings.table import Call, lowers, with_axis


@lowers("slice")
def _slice(
    call: Call, x: ca.Value, axis: int, start: int | None, stop: int | None, step: int
) -> ca.Value:
    start, stop, _ = slice(start, stop).indices(x.dims[axis])
    return call.f.slice_in_dim(x, start=start, stop=stop, stride=step, axis=axis)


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
    axis, update = axis % x.rank, call.cast(update)
    places = range(x.dims[axis])[start:stop:step]
    if step > 1:
        return put(call, x, {axis: call.f.constant(np.array(places, np.int32))}, update)
    corner = [places.start if other == axis else 0 for other in range(x.rank)]
    return call.f.dynamic_update_slice(x, update, *corner)


@lowers("select_scatter")
def _select_scatter(call: Call, x: ca.Value, update: ca.Value, axis: int, index: int) -> ca.Value:
    index, update = index % x.dims[axis], call.f.expand_dims(update, axes=axis)
    return _slice_scatter(call, x, update, axis, index, index + 1, 1)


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
