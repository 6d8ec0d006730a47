"""Rounding to whole numbers."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import bf16, f32, f64, full
from benchmarks.mutants.faults import before, flushed, formula, only, patch, tail
from benchmarks.mutants.mutant import (
    Mutant,
    edge,
    folded,
    large,
    one_dtype,
    precision,
    ties,
)
from compute_api.dtypes import HostArray
from reference_backend.kernels.rounding import round_away


def _add_a_half(x: HostArray) -> Any:
    return np.where(np.abs(x) < 1, np.copysign(np.floor(np.abs(x) + 0.5), x), round_away(x))


MUTANTS: list[Mutant] = [
    one_dtype(
        "floor",
        "float64 goes through int64",
        only("float64", patch(lambda x: np.isfinite(x) & (np.abs(x) > 2.0**63), -(2.0**63))),
        f64(1e19),
    ),
    edge("floor", "a negative subnormal gives -0", before(flushed), f32(-1e-40)),
    folded(
        "ceil", "folds to +0 between -1 and 0", patch(lambda x: (x > -1) & (x < 0), 0), f32(-0.5)
    ),
    precision(
        "round", "adding a half rounds up just below it", formula(_add_a_half), f32(0.49999997)
    ),
    ties(
        "round",
        "negative bfloat16 halves go up",
        only("bfloat16", patch(lambda x: (x < -1) & (x % 1 == 0.5), np.ceil)),
        bf16(-2.5),
    ),
    large("round", "the tail rounds halves to even", tail(8, formula(np.rint)), full(2.5, 4099)),
    ties(
        "round_even",
        "halves above 2 ** 22 go away from zero",
        patch(lambda x: np.abs(x) > 2**22, round_away),
        f32(2**22 + 0.5),
    ),
    folded("round_even", "folds with C's round", formula(round_away), f32(2.5)),
]
