"""Signs, exponentials and roots."""

import numpy as np

from benchmarks.mutants.arrays import c64, c128, f32, f64, full, noise
from benchmarks.mutants.faults import (
    LARGE,
    after,
    before,
    big,
    floats,
    formula,
    only,
    patch,
    plus_zero,
    replacing,
)
from benchmarks.mutants.mutant import Mutant, edge, folded, large, one_dtype, precision
from reference_backend.precision import narrow, wide

MUTANTS: list[Mutant] = [
    folded("neg", "folds as 0 - x", floats(formula(lambda x: 0 - x)), f32(0)),
    one_dtype(
        "abs",
        "complex128 squares tiny parts",
        only(
            "complex128", patch(lambda z: np.abs(z) < 1, lambda z: np.sqrt(z.real**2 + z.imag**2))
        ),
        c128(1e-200j),
    ),
    large(
        "abs",
        "vectors of int8 saturate",
        only("int8", big(after(replacing(lambda y: y < 0, 127)))),
        full(-128, LARGE, dtype="int8"),
    ),
    edge("sign", "-0 gives +0", floats(after(plus_zero)), f32(-0.0)),
    edge(
        "exp",
        "float32 overflows from 127.5 ln 2",
        only("float32", patch(lambda x: x > 88.3763, np.inf)),
        f32(88.5),
    ),
    folded(
        "exp",
        "folds as a power of 2",
        only("float64", formula(lambda x: np.exp2(x * np.log2(np.e)))),
        f64(300.7, 500.1),
    ),
    precision(
        "expm1",
        "is exp(x) - 1 above 0.01",
        only(
            "float32",
            lambda right, x: np.where(
                np.abs(x) > 0.01, narrow(np.exp(wide(x)), x.dtype) - 1, right(x)
            ),
        ),
        noise(16) / 50,
    ),
    edge(
        "log",
        "subnormals are read as the least normal number",
        only("float64", patch(lambda x: (x > 0) & (x < 2.0**-1022), np.log(2.0**-1022))),
        f64(1e-320),
    ),
    one_dtype(
        "log1p",
        "complex64 rounds 1 + z",
        only("complex64", formula(lambda z: np.log(1 + z))),
        c64(1e-6 + 1e-7j),
    ),
    precision("logistic", "is 0 below -40", floats(patch(lambda x: x < -40, 0)), f32(-50)),
    large(
        "sqrt",
        "large float32 arrays use x rsqrt(x) at infinity",
        only("float32", big(patch(np.isposinf, np.nan))),
        full(np.inf, LARGE),
    ),
    edge("rsqrt", "-0 gives +inf", floats(before(plus_zero)), f32(-0.0)),
    precision(
        "cbrt",
        "is a power of a rounded third",
        only("float64", formula(lambda x: np.copysign(np.abs(x) ** (1 / 3), x))),
        f64(1e300),
    ),
]
