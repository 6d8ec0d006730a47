"""The reference's conversions, against exact arithmetic on Python's integers and fractions."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from compute_api import dtypes
from conformance_tests.cases.conversion import hard_values
from conformance_tests.inputs import random_bits
from reference_backend import KERNELS

REALS = dtypes.in_order(dtypes.ALL - dtypes.COMPLEX)


@pytest.fixture(autouse=True)
def _overflow_is_a_result():
    with np.errstate(all="ignore"):
        yield


def _numbers(x):
    if x.dtype in dtypes.ANY_FLOAT | dtypes.COMPLEX:
        return x.real.astype(np.float64).tolist()
    return [int(n) for n in x]


def _nearest(number, dtype):
    if number == 0 or number != number:
        return float(number)
    info = ml_dtypes.finfo(dtype)
    size = math.inf
    if abs(number) != math.inf:
        exact = abs(Fraction(number))
        exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
        unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
        size = round(exact / unit) * unit
    if size > float(info.max):
        size = math.nan if dtype == dtypes.float8_e4m3fn else math.inf
    return math.copysign(size, number)


def _converted(number, dtype):
    if dtype == dtypes.bool_:
        return int(number != 0)
    if dtype not in dtypes.ANY_INTEGER:
        return _nearest(number, dtypes.real_part(dtype))
    low, high = dtypes.lowest(dtype), dtypes.highest(dtype)
    if isinstance(number, int):
        return (number - low) % (high - low + 1) + low
    return 0 if math.isnan(number) else int(min(max(number, low), high))


@pytest.mark.parametrize("source", REALS, ids=str)
def test_convert(source):
    hard = hard_values(source)
    x = np.hstack([hard[:: 4 if hard.size > 1000 else 1], random_bits(source, [50])])
    numbers = _numbers(x)
    for target in set(dtypes.ORDERED) - {source}:
        actual = _numbers(KERNELS["convert"](x, dtype=target))
        expected = [_converted(number, target) for number in numbers]
        assert list(map(repr, actual)) == list(map(repr, expected)), target


@pytest.mark.parametrize("source", [dtypes.float32, dtypes.float64], ids=str)
@pytest.mark.parametrize("like", [dtypes.float16, dtypes.float8_e5m2], ids=str)
def test_reduce_precision_is_a_conversion_without_subnormals(source, like):
    info, x = ml_dtypes.finfo(like), hard_values(source)
    tiny = float(info.smallest_normal)
    x = x[(np.abs(x) >= tiny) | (np.abs(x) < tiny / 2)]
    actual = KERNELS["reduce_precision"](x, exponent_bits=info.nexp, mantissa_bits=info.nmant)
    expected = [_nearest(n, like) if abs(n) >= tiny else n * 0 for n in _numbers(x)]
    assert list(map(repr, _numbers(actual))) == list(map(repr, expected))
