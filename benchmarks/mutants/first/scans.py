"""Running totals."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import c64, f16, f32, full, ramp, u64
from benchmarks.mutants.faults import (
    LARGE,
    Function,
    floats,
    having,
    only,
    restarting,
    setting,
    when,
    zeros_swapped,
)
from benchmarks.mutants.mutant import Mutant, attribute, large, one_dtype, precision, ties
from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.precision import narrow, wide


def _own_dtype(right: Function, x: HostArray, *, axis: int, reverse: bool) -> Any:
    return x.cumsum(axis, dtype=x.dtype)


def _by_subtraction(right: Function, x: HostArray, *, axis: int, reverse: bool) -> Any:
    running = wide(x).cumsum(axis)
    return narrow(running.take([-1], axis) - running + wide(x), x.dtype)


MUTANTS: list[Mutant] = [
    precision(
        "cumsum",
        "float16 runs in float16",
        only("float16", having(_own_dtype, reverse=False)),
        f16(2048, 1, 1, 1, 1, 1, 1),
        axis=0,
    ),
    precision(
        "cumsum",
        "reverse is the total less the running sum",
        floats(having(_by_subtraction, reverse=True)),
        f32(1e30, 1, 1),
        axis=0,
        reverse=True,
    ),
    large(
        "cumsum",
        "nothing is carried past 4096",
        restarting(LARGE),
        ramp(4099, dtype="int32"),
        axis=0,
    ),
    attribute(
        "cumprod",
        "complex numbers ignore reverse",
        only(dtypes.COMPLEX, setting(reverse=False)),
        c64(2, 3),
        axis=0,
        reverse=True,
    ),
    large(
        "cumprod",
        "integers carry nothing past 512",
        only(dtypes.INTEGER, restarting(512)),
        full(3, 515, dtype="int32"),
        axis=0,
    ),
    ties(
        "cummax",
        "in reverse, -0 beats +0",
        floats(having(zeros_swapped, reverse=True)),
        f32(0, -0.0),
        axis=0,
        reverse=True,
    ),
    attribute(
        "cummax",
        "ignores reverse on a middle axis",
        when(lambda x, axis, reverse: 0 < axis < x.ndim - 1, setting(reverse=False)),
        ramp(1, 2, 1),
        axis=1,
        reverse=True,
    ),
    one_dtype(
        "cummin",
        "uint64 is compared as signed",
        only("uint64", lambda right, x, **a: right(x.view(np.int64), **a).view(x.dtype)),
        u64(1, 2**63),
        axis=0,
    ),
    ties("cummin", "+0 beats -0 in float16", only("float16", zeros_swapped), f16(0, -0.0), axis=0),
]
