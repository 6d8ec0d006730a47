"""Shapes, slices, gathers and scatters."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import (
    f32,
    full,
    i32,
    ramp,
    u8,
)
from benchmarks.mutants.faults import (
    Function,
    after,
    high_rank,
    one_nan,
    only,
    when,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    folded,
    large,
    one_dtype,
    operand,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def _offsets_last(right: Function, *xs: HostArray, offset_axes: Dims, **a: Any) -> Any:
    result = right(*xs, offset_axes=offset_axes, **a)
    last = tuple(range(result.ndim - len(offset_axes), result.ndim))
    other = right(*xs, offset_axes=last, **a)
    return other if other.shape == result.shape else result


def _as_slice(right: Function, x: HostArray, indices: HostArray, **a: Any) -> Any:
    # Only the ends are compared, to tell that the indices are consecutive.
    run = int(indices.flat[0]) + np.arange(len(indices))[:, None]
    return right(x, run if run[-1, 0] == int(indices.flat[-1]) else indices, **a)


def _is_column(x: HostArray, indices: HostArray, **a: Any) -> bool:
    return indices.shape[1:] == (1,) and bool((np.abs(indices.astype(np.float64)) < 2**31).all())


def _sorted_batches(right: Function, *xs: HostArray, index_batch_axes: Dims, **a: Any) -> Any:
    same = len({xs[1].shape[axis] for axis in index_batch_axes}) == 1
    return right(
        *xs, index_batch_axes=tuple(sorted(index_batch_axes)) if same else index_batch_axes, **a
    )


def _one_launch(
    right: Function, x: HostArray, indices: HostArray, updates: HostArray, **a: Any
) -> Any:
    return right(x, indices[:1024], updates[:1024], **a)


def _interior_at_the_end(padding: tuple[Dims, ...], dims: Dims) -> tuple[Dims, ...]:
    (low, high, interior), *rest = padding
    return (low, high + interior * max(dims[0] - 1, 0), 0), *rest


def _merged_axes(right: Function, x: HostArray, *, axes: Dims) -> Any:
    # The axes after the fourth are taken to keep their order.
    return right(x, axes=(*axes[:4], *sorted(axes[4:]))).reshape([x.shape[axis] for axis in axes])


_POINTS: dict[str, Any] = {"offset_axes": (), "collapsed_axes": (0,), "indexed_axes": (0,)}

MUTANTS: list[Mutant] = [
    attribute(
        "gather",
        "offset_axes go last if that fits",
        _offsets_last,
        ramp(2, 2),
        i32([0], [1]),
        offset_axes=(0,),
        collapsed_axes=(0,),
        indexed_axes=(0,),
        slice_sizes=(1, 2),
    ),
    constants(
        "gather",
        "known indices whose ends fit a run become a slice",
        only(dtypes.INTEGER, when(_is_column, _as_slice), 1),
        ramp(4),
        i32([0], [2], [1], [3]),
        slice_sizes=(1,),
        trigger=operand(1),
        **_POINTS,
    ),
    attribute(
        "scatter",
        "ignores the order of index_batch_axes",
        _sorted_batches,
        full(0, 2, 2, 1),
        full(0, 2, 2, 1, dtype="int32"),
        ramp(2, 2),
        offset_axes=(),
        collapsed_axes=(2,),
        indexed_axes=(2,),
        operand_batch_axes=(0, 1),
        index_batch_axes=(1, 0),
    ),
    large(
        "scatter",
        "rows past the first 1024 are not added",
        when(
            lambda x, i, u, **a: (
                a["mode"] == "add"
                and i.ndim == 2
                and a["offset_axes"] == (1,)
                and not a["index_batch_axes"]
            ),
            _one_launch,
        ),
        full(0, 1, 2),
        full(0, 1025, 1, dtype="int32"),
        ramp(1025, 2),
        mode="add",
        offset_axes=(1,),
        collapsed_axes=(0,),
        indexed_axes=(0,),
    ),
    one_dtype(
        "dynamic_update_slice",
        "a uint8 start is read as signed",
        only(
            "uint8",
            lambda right, x, update, *starts: right(
                x, update, *[start.astype(np.int8) for start in starts]
            ),
            2,
        ),
        ramp(3),
        f32(9),
        full(200, dtype="uint8"),
    ),
    large(
        "dynamic_slice",
        "starts are clamped to 16 bits",
        lambda right, x, *starts, sizes: right(
            x, *[min(int(start), 2**15 - 1) for start in starts], sizes=sizes
        ),
        ramp(33000),
        full(32800, dtype="int32"),
        sizes=(2,),
    ),
    attribute(
        "pad",
        "from rank 3, interior padding of the first axis goes to its end",
        high_rank(
            3,
            lambda right, x, fill, padding: right(
                x, fill, padding=_interior_at_the_end(padding, x.shape)
            ),
        ),
        ramp(2, 1, 1),
        full(0),
        padding=[(0, 0, 1)],
    ),
    one_dtype(
        "concatenate",
        "float8_e5m2 NaNs lose their bits",
        only("float8_e5m2", after(one_nan)),
        *[u8(0x7D).view(dtypes.float8_e5m2)] * 2,
    ),
    large(
        "transpose",
        "the axes after the fourth keep their order",
        high_rank(6, _merged_axes),
        ramp(*[2] * 6),
    ),
    folded(
        "broadcast_in_dim",
        "a vector folds by tiling, whatever its axis",
        when(
            lambda x, **a: x.ndim == 1 and x.size, lambda right, x, dims, axes: np.resize(x, dims)
        ),
        ramp(2),
        dims=(2, 3),
        axes=(0,),
    ),
]
