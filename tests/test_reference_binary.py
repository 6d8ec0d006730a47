"""Checks the reference's arithmetic against Python's integers and mpmath."""

import math
from fractions import Fraction

import exact
import mpmath as mp
import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests import catalogue
from conformance_tests.bounds import Step, ulp
from conformance_tests.inputs import random, random_bits, special_pairs
from reference_backend import KERNELS


def truncated(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


INTEGER_RULES = {
    "div": lambda x, y: truncated(x, y) if y else -1,
    "rem": lambda x, y: x - y * truncated(x, y) if y else x,
    "pow": lambda x, y: pow(x, abs(y), 2**64) if y >= 0 or abs(x) == 1 else 0,
}


@pytest.mark.parametrize("dtype", dtypes.in_order(dtypes.INTEGER), ids=str)
@pytest.mark.parametrize("name", INTEGER_RULES)
def test_integers(name, dtype):
    x, y = (np.hstack([v, random_bits(dtype, [99], i)]) for i, v in enumerate(special_pairs(dtype)))
    true = [INTEGER_RULES[name](a, b) % 2**64 for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(KERNELS[name](x, y), np.array(true, np.uint64).astype(dtype))


def remainder(x, y):
    x, y = Fraction(float(x)), Fraction(float(y))
    return math.copysign(x - y * math.trunc(x / y), x)  # It is exact, and so fits a float.


def power(x, y):
    if x < 0 and not mp.isint(y):
        return mp.nan
    sign = -1 if x < 0 and int(y) % 2 else 1
    # Far outside every dtype's range, mpmath would spend its time on digits that cannot matter.
    return sign * mp.exp(max(min(y * mp.log(abs(x)), 800), -800))


def float_pairs(dtype):
    """Finite numbers other than 0: of any size, of usual sizes, and with whole second operands."""
    usual = [random(dtype, [150], seed, low=-9, high=9) for seed in (0, 1)]
    x = np.hstack([random_bits(dtype, [150], 0), usual[0], abs(usual[0]), usual[0]])
    y = np.hstack([random_bits(dtype, [150], 1), usual[1], usual[1], np.rint(usual[1])])
    with np.errstate(invalid="ignore"):
        regular = np.isfinite(x) & np.isfinite(y) & (x != 0) & (y != 0)
    return x[regular], y[regular]


def float_results(name, dtype):
    """Rows of both operands and the result."""
    x, y = float_pairs(dtype)
    result = ca.evaluate(getattr(ca.Builder(), name)(x, y), "reference")
    return np.stack([x, y, result], -1).astype(float).tolist()


IEEE_754 = {"add": mp.fadd, "sub": mp.fsub, "mul": mp.fmul, "div": mp.fdiv, "rem": remainder}
FLOATS = pytest.mark.parametrize("dtype", dtypes.in_order(dtypes.FLOAT), ids=str)


@FLOATS
@pytest.mark.parametrize("name", IEEE_754)
def test_arithmetic_is_correctly_rounded(name, dtype):
    with mp.workprec(exact.BITS):  # With twice a dtype's bits and two more, no tie is made or lost.
        for x, y, result in float_results(name, dtype):
            assert repr(result) == repr(exact.nearest(IEEE_754[name](x, y), dtype)), (x, y)


@FLOATS
@pytest.mark.parametrize(("name", "function"), [("pow", power), ("atan2", mp.atan2)])
def test_function_is_rounded_once(name, function, dtype):
    with mp.workprec(exact.BITS):
        for x, y, result in float_results(name, dtype):
            error = exact.ulps_off(result, function(mp.mpf(x), mp.mpf(y)), dtype)
            assert error <= exact.rounded_once(dtype), (x, y)


@pytest.mark.parametrize(
    ("name", "function"), [("mul", mp.fmul), ("div", mp.fdiv), ("pow", mp.power)]
)
def test_complex64_is_rounded_once(name, function):
    x, y = (random("complex64", [100], seed) for seed in (0, 1))
    results = KERNELS[name](x, y)
    allowed = exact.rounded_once(dtypes.float32) * ulp(results)
    with mp.workprec(exact.BITS):
        for a, b, result, error in zip(
            x.tolist(), y.tolist(), results.tolist(), allowed, strict=True
        ):
            difference = function(a, b) - result
            assert max(abs(difference.real), abs(difference.imag)) <= error, (a, b)


@pytest.mark.parametrize(
    ("name", "function", "x_scale", "y_scale"),
    [
        ("mul", mp.fmul, 1, 1),
        ("div", mp.fdiv, 1, 1),
        ("div", mp.fdiv, 4e307, 4e307),
        ("div", mp.fdiv, 1e-315, 1e-310),
        ("pow", mp.power, 1, 1),
        ("pow", mp.power, 1e300, 0.2),
    ],
)
def test_complex128(name, function, x_scale, y_scale):
    x, y = random("complex128", [50], 0) * x_scale, random("complex128", [50], 1) * y_scale
    with mp.workdps(40):
        expected = np.array([complex(function(a, b)) for a, b in zip(x, y, strict=True)])
    with np.errstate(all="ignore"):
        actual = KERNELS[name](x, y)
        allowed = catalogue.records()[name].bound.error(
            Step(KERNELS[name], (x, y), {}, (expected,))
        )
    assert np.isfinite(allowed).all()
    assert np.max(np.abs(actual - expected) / allowed) <= 0.5
