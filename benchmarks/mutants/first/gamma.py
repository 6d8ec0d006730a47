"""Gamma and zeta functions."""

import numpy as np
from scipy import special

from benchmarks.mutants.arrays import f32, f64
from benchmarks.mutants.faults import before, only, patch, plus_zero
from benchmarks.mutants.mutant import (
    Mutant,
    constants,
    edge,
    operand,
    precision,
)

MUTANTS: list[Mutant] = [
    edge("lgamma", "-inf gives NaN", patch(np.isneginf, np.nan), f32(-np.inf)),
    precision(
        "lgamma",
        "reflects without reducing the angle",
        only(
            "float64",
            patch(
                lambda x: (x < 0) & (x % 1 > 0),
                lambda x: np.log(np.pi / np.abs(np.sin(np.pi * x))) - special.gammaln(1 - x),
            ),
        ),
        f64(-20 + 1e-9),
    ),
    edge("digamma", "-0 is taken for +0", before(plus_zero), f32(-0.0)),
    precision(
        "digamma",
        "the asymptotic series starts too early",
        only("float64", patch(lambda x: x > 100, lambda x: np.log(x) - 0.5 / x - 1 / (12 * x * x))),
        f64(101),
    ),
    constants(
        "polygamma",
        "a known order is truncated",
        before(np.trunc, 0),
        f32(1.5),
        f32(2),
        trigger=operand(0),
    ),
    edge(
        "zeta",
        "a pole of q is NaN for odd x",
        patch(lambda x, q: (x > 1) & (x % 2 == 1) & (q <= 0) & (q % 1 == 0), np.nan),
        f32(3),
        f32(-2),
    ),
]
