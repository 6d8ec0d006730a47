"""Tests for infinities and NaNs."""

import numpy as np

from benchmarks.mutants.arrays import c64, f64, full, u32
from benchmarks.mutants.faults import before, formula, only, patch, tail, via
from benchmarks.mutants.mutant import Mutant, edge, folded, large, one_dtype

MUTANTS: list[Mutant] = [
    one_dtype(
        "is_finite",
        "complex64 tests the magnitude",
        only("complex64", formula(lambda z: np.isfinite(np.abs(z)))),
        c64(3e38 + 3e38j),
    ),
    edge(
        "is_nan",
        "tests only the quiet bit",
        only("float32", formula(lambda x: np.isnan(x) & (x.view(np.uint32) >> 22 & 1 == 1))),
        u32(0x7F800001).view(np.float32),
    ),
    edge(
        "is_inf",
        "a NaN in the other part hides an infinity",
        patch(np.isnan, False),
        c64(complex(np.inf, np.nan)),
    ),
    folded("is_pos_inf", "folds in float32", only("float64", before(via("float32"))), f64(1e300)),
    large(
        "is_neg_inf", "the tail ignores the sign", tail(8, formula(np.isinf)), full(np.inf, 4099)
    ),
]
