"""Slices."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import f32, full, ramp
from benchmarks.mutants.faults import (
    LARGE,
    Function,
    before,
    high_rank,
    only,
    ragged_end,
    replacing,
    when,
)
from benchmarks.mutants.mutant import Mutant, attribute, constants, edge, large, one_dtype
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims
from reference_backend.kernels.slicing import dynamic_slice


def _first_stride_one(
    right: Function, x: HostArray, *, starts: Dims, stops: Dims, strides: Dims
) -> Any:
    count = len(range(starts[0], stops[0], strides[0]))
    return right(x, starts=starts, stops=(starts[0] + count, *stops[1:]), strides=(1, *strides[1:]))


def _aligned_start(
    right: Function, x: HostArray, *, starts: Dims, stops: Dims, strides: Dims
) -> Any:
    odd = starts[-1] % 2
    return right(
        x,
        starts=(*starts[:-1], starts[-1] - odd),
        stops=(*stops[:-1], stops[-1] - odd),
        strides=strides,
    )


def _from_the_end(right: Function, x: HostArray, *starts: HostArray, sizes: Dims) -> Any:
    wrapped = [
        int(start) + size * (int(start) < 0) for start, size in zip(starts, x.shape, strict=True)
    ]
    return right(x, *wrapped, sizes=sizes)


def _dropped(right: Function, x: HostArray, update: HostArray, *starts: HostArray) -> Any:
    outside = any(int(start) >= size for start, size in zip(starts, x.shape, strict=True))
    return x if outside else right(x, update, *starts)


def _last_row_stale(right: Function, x: HostArray, update: HostArray, *starts: HostArray) -> Any:
    old = dynamic_slice(x, *starts, sizes=update.shape)
    return right(x, np.where(ragged_end(update, update.ndim - 1, 8), old, update), *starts)


MUTANTS: list[Mutant] = [
    attribute(
        "slice",
        "ignores the first stride from rank 3",
        high_rank(3, _first_stride_one),
        ramp(3, 1, 1),
        starts=(0, 0, 0),
        stops=(3, 1, 1),
        strides=(2, 1, 1),
    ),
    one_dtype(
        "slice",
        "uint4 starts on a whole byte",
        only("uint4", high_rank(1, _aligned_start)),
        ramp(4, dtype="uint4"),
        starts=(1,),
        stops=(3,),
    ),
    constants(
        "dynamic_slice",
        "known negative starts count from the end",
        _from_the_end,
        ramp(4),
        call=lambda f, x: f.dynamic_slice(x, -2, sizes=(1,)),
        trigger=lambda known: all(known[1:]),
    ),
    one_dtype(
        "dynamic_slice",
        "a uint64 start is read as signed",
        only("uint64", before(replacing(lambda i: i >= 2**63, 0), 1), 1),
        ramp(4),
        full(2**63, dtype="uint64"),
        sizes=(1,),
    ),
    edge(
        "dynamic_update_slice",
        "a start past the end drops the update",
        _dropped,
        ramp(2),
        f32(9),
        full(2, dtype="int32"),
    ),
    large(
        "dynamic_update_slice",
        "a large update loses its tail",
        when(lambda x, update, *starts: update.size >= LARGE, _last_row_stale),
        ramp(4100),
        -ramp(4099),
        full(0, dtype="int32"),
    ),
]
