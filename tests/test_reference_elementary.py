"""The reference's `float64` and complex functions against mpmath, and its `floor` and kin."""

import decimal

import exact
import mpmath
import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.bounds import ulp
from conformance_tests.cases.rounding import near_ties
from conformance_tests.helpers.elementary import hard_values
from conformance_tests.inputs import random, random_bits, special
from reference_backend import KERNELS

FUNCTIONS = {name: function for name, (function, _) in exact.ELEMENTARY.items()}
FUNCTIONS |= {"abs": abs, "sign": mpmath.sign, "cbrt": mpmath.cbrt}


def sample(dtype):
    """Finite values off the axes: mpmath has no signed zero to pick the side of a cut with."""
    hard = np.random.default_rng(0).choice(hard_values(dtype), 100)
    values = np.hstack([hard, random(dtype, [20])])
    with np.errstate(invalid="ignore"):
        keep = np.isfinite(values) & (values.real != 0)
    return values[keep & (values.imag != 0)]


@pytest.mark.parametrize("name", exact.ELEMENTARY)
def test_float64_function_is_rounded_once(name):
    hard = np.random.default_rng(0).choice(hard_values(dtypes.float64), 150)
    x = np.hstack([special("float64"), hard, random("float64", [50]), random_bits("float64", [50])])
    results = ca.evaluate(getattr(ca.Builder(), name)(x), "reference")
    for value, result in zip(x.tolist(), results.tolist(), strict=True):
        error = exact.ulps_off(result, exact.unary(name, value), x.dtype)
        assert error <= exact.rounded_once(x.dtype), value


@pytest.mark.parametrize("dtype", dtypes.in_order(dtypes.COMPLEX), ids=str)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_complex_function_is_rounded_once(name, dtype):
    x = sample(dtype)
    results = ca.evaluate(getattr(ca.Builder(), name)(x), "reference")
    part = dtypes.real_part(dtype)
    allowed = exact.rounded_once(part) * ulp(results)
    with mpmath.workprec(1200):  # Enough to add 1 to the smallest subnormal.
        for value, result, error in zip(x.tolist(), results.tolist(), allowed, strict=True):
            true = FUNCTIONS[name](mpmath.mpmathify(value))
            if np.isinf(exact.nearest(max(abs(true.real), abs(true.imag)), part)):
                assert np.isinf(result), value
            else:
                difference = true - result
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
