"""Elementary and special functions."""

import math
from typing import Any

import numpy as np
from scipy import special

from benchmarks.mutants.arrays import (
    c64,
    f16,
    f32,
    f64,
    full,
)
from benchmarks.mutants.faults import (
    LARGE,
    before,
    big,
    floats,
    formula,
    negative_zero,
    only,
    patch,
    via,
)
from benchmarks.mutants.mutant import (
    Mutant,
    edge,
    folded,
    large,
    one_dtype,
    precision,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray


def _log_by_parts(x: HostArray) -> Any:
    mantissa, exponent = np.frexp(x)
    return np.log(mantissa) + exponent * math.log(2)


def _stirling(x: HostArray) -> Any:
    return (x - 0.5) * np.log(x) - x + math.log(2 * math.pi) / 2 + 1 / (12 * x) - 1 / (360 * x**3)


MUTANTS: list[Mutant] = [
    precision(
        "log",
        "float64 cancels against the exponent just above 1",
        only("float64", formula(_log_by_parts)),
        f64(1 + 1e-9),
    ),
    edge(
        "abs",
        "a NaN in the other part hides an infinity",
        only(dtypes.COMPLEX, patch(np.isnan, np.nan)),
        c64(complex(np.inf, np.nan)),
    ),
    edge(
        "sqrt",
        "the cut ignores the sign of a zero",
        only(
            dtypes.COMPLEX,
            patch(lambda z: (z.real < 0) & negative_zero(z.imag), lambda z: np.sqrt(z.conj())),
        ),
        c64(complex(-4, -0.0)),
    ),
    one_dtype(
        "sign",
        "complex64 squares huge parts",
        only("complex64", patch(lambda z: np.isfinite(z) & (np.abs(z) > 2.0**64), 0)),
        c64(3e20 + 4e20j),
    ),
    large(
        "exp",
        "large float32 arrays clamp the argument at -87",
        only("float32", big(before(lambda x: np.maximum(x, -87)))),
        full(-np.inf, LARGE),
    ),
    folded(
        "cbrt",
        "folds as a power, which is NaN below 0",
        floats(patch(lambda x: x < 0, np.nan)),
        f32(-8),
    ),
    precision(
        "tan",
        "float64 is a cotangent of pi / 2 - x near the first pole",
        only(
            "float64",
            patch(lambda x: np.abs(x - np.pi / 2) < 0.5, lambda x: 1 / np.tan(np.pi / 2 - x)),
        ),
        f64(1.5707),
    ),
    one_dtype(
        "cos",
        "float16 reduces its angle by a float32 pi",
        only("float16", formula(lambda x: np.cos(np.fmod(x, np.float32(2 * np.pi))))),
        f16(40000, 51000, 60000, 65504),
    ),
    precision(
        "atanh",
        "float32 is the log of a rounded quotient above 0.001",
        only(
            "float32",
            patch(
                lambda x: (np.abs(x) > 1e-3) & (np.abs(x) < 0.5),
                lambda x: np.log(via("float32")((1 + x) / (1 - x))) / 2,
            ),
        ),
        f32(0.0011, 0.0013, 0.002),
    ),
    edge(
        "acosh",
        "a huge negative number takes the path for huge ones",
        floats(patch(lambda x: x < -(2.0**28), lambda x: np.log(-x) + math.log(2))),
        f32(-1e10),
    ),
    precision(
        "erf_inv",
        "float32 rounds x * x near 1",
        only(
            "float32",
            patch(
                lambda x: np.abs(x) > 0.9,
                lambda x: special.erfinv(np.copysign(np.sqrt(via("float32")(x * x)), x)),
            ),
        ),
        f32(0.9998, 0.99983, 0.9999),
    ),
    edge("bessel_i1e", "an infinity gives NaN", patch(np.isinf, np.nan), f32(np.inf)),
    precision(
        "lgamma",
        "float64 cuts Stirling's series as short as float32 does",
        only("float64", patch(lambda x: (x > 12) & (x < 1e3), _stirling)),
        f64(12.5),
    ),
    one_dtype(
        "polygamma",
        "the factorial overflows in float16",
        only(
            "float16",
            patch(
                lambda n, x: (n > 8) & (n % 1 == 0) & (x > 0),
                lambda n, x: np.where(n % 2, np.inf, -np.inf),
            ),
        ),
        f16(9),
        f16(4),
    ),
]
