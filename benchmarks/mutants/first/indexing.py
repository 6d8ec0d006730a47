"""Gathers."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import full, i32, i64, ramp, u32
from benchmarks.mutants.faults import Function, before, big, having, only, replacing, setting, via
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    edge,
    large,
    one_dtype,
    operand,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims

_ROWS: dict[str, Any] = {
    "offset_axes": (),
    "collapsed_axes": (0,),
    "indexed_axes": (0,),
    "slice_sizes": (1,),
}


def _trusts_the_hint(right: Function, x: HostArray, indices: HostArray, **a: Any) -> Any:
    # Sorted indices are taken to be distinct too, so that a run is copied at once.
    starts = indices.astype(np.int64)
    is_run = starts.shape == (starts.size, 1) and starts[-1, 0] - starts[0, 0] == len(starts) - 1
    return right(x, starts[:1] + np.arange(len(starts))[:, None] if is_run else indices, **a)


def _ascending(axes: Dims) -> Dims:
    return tuple(sorted(axes))


MUTANTS: list[Mutant] = [
    attribute(
        "gather",
        "ignores the order of indexed_axes",
        setting(indexed_axes=_ascending),
        ramp(2, 2),
        i32([0, 1]),
        offset_axes=(),
        collapsed_axes=(0, 1),
        indexed_axes=(1, 0),
        slice_sizes=(1, 1),
    ),
    attribute(
        "gather",
        "ignores the order of index_batch_axes",
        setting(index_batch_axes=_ascending),
        ramp(2, 2, 1),
        full(0, 2, 2, 1, dtype="int32"),
        offset_axes=(),
        collapsed_axes=(2,),
        indexed_axes=(2,),
        slice_sizes=(1, 1, 1),
        operand_batch_axes=(0, 1),
        index_batch_axes=(1, 0),
    ),
    attribute(
        "gather",
        "reads too much into indices_are_sorted",
        only(dtypes.INTEGER, having(_trusts_the_hint, indices_are_sorted=True), 1),
        ramp(3),
        i32([0], [0], [2]),
        indices_are_sorted=True,
        **_ROWS,
    ),
    one_dtype(
        "gather",
        "uint32 indices are read as signed",
        only("uint32", before(replacing(lambda i: i >= 2**31, 0), 1), 1),
        ramp(3),
        u32([2**31]),
        **_ROWS,
    ),
    edge(
        "gather",
        "int64 indices wrap to 32 bits before the clamp",
        only("int64", before(via("int32"), 1), 1),
        ramp(3),
        i64([2**32]),
        **_ROWS,
    ),
    large(
        "gather",
        "indices are 16 bits wide",
        only(
            "int32",
            big(before(lambda i: np.where((i >= 2**15) & (i < 2**16), 0, i), 1), 2**15 + 1),
            1,
        ),
        ramp(40000),
        i32([39999]),
        **_ROWS,
    ),
    constants(
        "gather",
        "a known index of -1 counts from the end",
        only(dtypes.SIGNED, before(lambda i: np.where(i == -1, dtypes.highest(i.dtype), i), 1), 1),
        ramp(3),
        i32([-1]),
        trigger=operand(1),
        **_ROWS,
    ),
]
