"""Barriers."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import f32, u16
from benchmarks.mutants.faults import Function, after, floats, one_nan, only, plus_zero
from benchmarks.mutants.mutant import Mutant, constants, edge, one_dtype, operand
from compute_api import dtypes
from compute_api.dtypes import HostArray


def _adds_zero_times(right: Function, x: HostArray, *dependencies: HostArray) -> Any:
    firsts = [d.flat[0] for d in dependencies if d.size and d.dtype == x.dtype]
    return x if np.isfinite(firsts).all() else np.full_like(x, np.nan)


MUTANTS: list[Mutant] = [
    edge(
        "scheduling_barrier",
        "adds 0 times the start of a like dependency",
        floats(_adds_zero_times),
        f32(1),
        f32(np.inf),
    ),
    constants(
        "optimization_barrier",
        "hides a constant by adding 0",
        floats(after(plus_zero)),
        f32(-0.0),
        trigger=operand(0),
    ),
    one_dtype(
        "optimization_barrier",
        "bfloat16 NaNs lose their bits",
        only("bfloat16", after(one_nan)),
        u16(0x7FC1).view(dtypes.bfloat16),
    ),
]
