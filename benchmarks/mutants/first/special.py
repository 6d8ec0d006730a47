"""Error functions and Bessel functions."""

import numpy as np
from scipy import special

from benchmarks.mutants.arrays import bf16, f32, f64, noise
from benchmarks.mutants.faults import LARGE, after, before, big, only, patch, without_bits
from benchmarks.mutants.mutant import (
    Mutant,
    edge,
    folded,
    large,
    one_dtype,
    precision,
)

MUTANTS: list[Mutant] = [
    precision(
        "erf",
        "float64 saturates from 5.5",
        only("float64", patch(lambda x: np.abs(x) > 5.5, np.sign)),
        f64(5.51),
    ),
    large(
        "erf",
        "large float32 arrays take a faster, looser path",
        only("float32", big(after(without_bits(5)))),
        noise(LARGE),
    ),
    precision(
        "erfc",
        "rounds x * x in the tail",
        only("float64", patch(lambda x: x > 1, lambda x: special.erfcx(x) * np.exp(-x * x))),
        f64(20.1, 23.3, 25.7),
    ),
    edge(
        "erf_inv",
        "just beyond 1 is infinite",
        patch(lambda x: (np.abs(x) > 1) & (np.abs(x) < 1.001), lambda x: x * np.inf),
        f32(1.0000001),
    ),
    folded(
        "bessel_i0e",
        "folds as i0(x) exp(-x), which overflows",
        patch(lambda x: np.abs(x) > 713, np.nan),
        f32(1000),
    ),
    one_dtype(
        "bessel_i1e",
        "bfloat16 loses the sign below -8",
        only("bfloat16", before(lambda x: np.where(x < -8, -x, x))),
        bf16(-9),
    ),
]
