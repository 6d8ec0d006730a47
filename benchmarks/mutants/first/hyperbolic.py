"""Hyperbolic functions and their inverses."""

import numpy as np

from benchmarks.mutants.arrays import c64, f16, f32, f64
from benchmarks.mutants.faults import before, only, patch
from benchmarks.mutants.mutant import Mutant, edge, one_dtype, precision
from compute_api import dtypes

MUTANTS: list[Mutant] = [
    edge(
        "sinh",
        "overflows with exp(x)",
        only("float32", patch(lambda x: np.abs(x) > 88.73, lambda x: x * np.inf)),
        f32(89),
    ),
    one_dtype(
        "cosh",
        "float16 overflows with exp(x)",
        only("float16", patch(lambda x: np.abs(x) > 11.09, np.inf)),
        f16(11.5),
    ),
    precision(
        "tanh",
        "float32 saturates from 7",
        only("float32", patch(lambda x: np.abs(x) > 7, np.sign)),
        f32(7.01),
    ),
    one_dtype(
        "tanh",
        "complex64 is sinh over cosh",
        only("complex64", patch(lambda z: np.abs(z.real) > 89.5, np.nan)),
        c64(100 + 1j),
    ),
    precision(
        "asinh",
        "is x below 0.01",
        only("float32", patch(lambda x: np.abs(x) < 0.01, lambda x: x)),
        f32(0.009),
    ),
    precision(
        "acosh",
        "x * x - 1 cancels",
        only(
            "float64", patch(lambda x: (x > 1) & (x < 2), lambda x: np.log(x + np.sqrt(x * x - 1)))
        ),
        f64(1 + 1e-9),
    ),
    edge(
        "atanh",
        "the cut ignores the sign of a zero",
        only(dtypes.COMPLEX, before(lambda z: np.where(z.imag == 0, z.real, z))),
        c64(complex(2, -0.0)),
    ),
]
