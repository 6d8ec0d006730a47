"""The reference's elementary functions against mpmath, and its rounding against `decimal`."""

import decimal

import mpmath
import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.bounds import ulp
from conformance_tests.cases.rounding import near_ties
from conformance_tests.helpers.elementary import hard_values
from conformance_tests.inputs import random
from reference_backend import KERNELS

SAME_NAME = ["sign", "exp", "expm1", "log", "log1p", "sqrt", "sin", "cos", "tan", "asin", "acos"]
SAME_NAME += ["atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]
FUNCTIONS = {name: getattr(mpmath, name) for name in SAME_NAME} | {
    "abs": abs,
    "cbrt": lambda x: mpmath.cbrt(x) if x.imag else mpmath.sign(x) * mpmath.cbrt(abs(x)),
    "logistic": lambda x: 1 / (1 + mpmath.exp(-x)),
    "rsqrt": lambda x: 1 / mpmath.sqrt(x),
}
HAS_LONG_DOUBLE = np.finfo(np.longdouble).eps < np.finfo(np.float64).eps


def sample(dtype):
    """Finite values off the axes: mpmath has no signed zero to pick the side of a cut with."""
    hard = np.random.default_rng(0).choice(hard_values(dtype), 100)
    values = np.hstack([hard, random(dtype, [20])])
    with np.errstate(invalid="ignore"):
        keep = np.isfinite(values) & (values.real != 0)
    return values[keep & (values.imag != 0) if dtype in dtypes.COMPLEX else keep]


@pytest.mark.parametrize("dtype", [dtypes.float16, dtypes.float64, dtypes.complex128], ids=str)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_is_rounded_once(name, dtype):
    x = sample(dtype)
    results = ca.evaluate(getattr(ca.Builder(), name)(x), "reference")
    allowed = (0.51 if HAS_LONG_DOUBLE or dtype == dtypes.float16 else 4) * ulp(results)
    most = float(np.finfo(dtype).max)
    with mpmath.workprec(1200):  # Enough to add 1 to the smallest subnormal.
        for value, result, error in zip(x.tolist(), results.tolist(), allowed, strict=True):
            exact = FUNCTIONS[name](mpmath.mpmathify(value))
            if exact.imag and dtype not in dtypes.COMPLEX:
                assert np.isnan(result), value
            elif max(abs(exact.real), abs(exact.imag)) > most:
                assert np.isinf(result), value
            else:
                difference = exact - result
                assert max(abs(difference.real), abs(difference.imag)) / error <= 1, value


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("floor", decimal.ROUND_FLOOR),
        ("ceil", decimal.ROUND_CEILING),
        ("round", decimal.ROUND_HALF_UP),
        ("round_even", decimal.ROUND_HALF_EVEN),
    ],
)
def test_rounding_is_exact(name, mode):
    x = near_ties(dtypes.float64)
    expected = np.array([float(decimal.Decimal(value).to_integral_value(mode)) for value in x])
    assert KERNELS[name](x).tobytes() == expected.tobytes()
