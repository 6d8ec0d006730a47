"""Circular functions and their inverses."""

import numpy as np

from benchmarks.mutants.arrays import c128, f32, f64, full
from benchmarks.mutants.faults import (
    LARGE,
    Function,
    after,
    big,
    floats,
    formula,
    only,
    patch,
    plus_zero,
)
from benchmarks.mutants.mutant import Broken, Mutant, edge, folded, large, one_dtype, precision


def _reduced(function: Function, beyond: float) -> Broken:
    return patch(lambda x: np.abs(x) > beyond, lambda x: function(np.fmod(x, 2 * np.pi)))


MUTANTS: list[Mutant] = [
    precision(
        "sin",
        "reduces float32 angles by a 53-bit pi",
        only("float32", _reduced(np.sin, 1e6)),
        f32(1e15),
    ),
    large(
        "sin",
        "large arrays skip the slow reduction of huge angles",
        floats(big(_reduced(np.sin, 1e9))),
        full(1e20, LARGE),
    ),
    precision(
        "cos",
        "is sin(x + pi / 2) near its first root",
        only("float64", patch(lambda x: np.abs(x) < 2, lambda x: np.sin(np.pi / 2 - np.abs(x)))),
        f64(1.5707963),
    ),
    one_dtype(
        "tan",
        "complex128 overflows far from the real axis",
        only("complex128", patch(lambda z: np.abs(z.imag) > 355, np.nan)),
        c128(1 + 400j),
    ),
    folded("asin", "folds -0 to +0", floats(after(plus_zero)), f32(-0.0)),
    precision(
        "acos",
        "is pi / 2 - asin(x)",
        only("float64", formula(lambda x: np.pi / 2 - np.arcsin(x))),
        f64(0.999999),
    ),
    edge(
        "atan",
        "squares a huge argument",
        floats(patch(lambda x: np.isfinite(x) & np.isinf(x * x), 0)),
        f64(1e200),
    ),
]
