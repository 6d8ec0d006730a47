"""The reference's unary functions against mpmath, in `float32` and below.

`float16` results are correctly rounded. The others may miss that within 2**-20 ULPs of a tie.
`make test-sweep` takes every 16-bit input. The default run takes a seeded sample of them.
"""

import math

import exact
import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.helpers.elementary import every_value, hard_values
from conformance_tests.inputs import random, random_bits, special

HALVES = [dtypes.float16, dtypes.bfloat16]


def check(name, x):
    op, attributes = exact.as_op(name)
    results = ca.evaluate(getattr(ca.Builder(), op)(x, **attributes), "reference")
    assert results.dtype == x.dtype
    wrong = []
    with np.errstate(invalid="ignore"):
        pairs = zip(x.astype(float).tolist(), results.astype(float).tolist(), strict=True)
    for given, result in pairs:
        value = exact.unary(name, given)
        if repr(result) != repr(rounded := exact.nearest(value, x.dtype)):
            # A float64 result may lie just across a tie, but no float16 input comes so near one.
            near_tie = exact.ulps_off(result, value, x.dtype) <= exact.rounded_once(x.dtype)
            if x.dtype == dtypes.float16 or not near_tie:
                wrong.append(f"{name}({given}) gave {result}; expected {rounded}")
    assert not wrong, f"{len(wrong)} of {x.size}: {wrong[:5]}"


@pytest.mark.sweep
@pytest.mark.parametrize("dtype", HALVES, ids=str)
@pytest.mark.parametrize("name", exact.UNARY)
def test_every_input(name, dtype):
    check(name, every_value(dtype))


@pytest.mark.parametrize("dtype", [*HALVES, dtypes.float32], ids=str)
@pytest.mark.parametrize("name", exact.UNARY)
def test_a_sample(name, dtype):
    hard = np.random.default_rng(0).choice(hard_values(dtype), 100)
    usual = [random(dtype, [60], low=-reach, high=reach) for reach in (1, 15)]
    check(name, np.hstack([special(dtype), hard, *usual, random_bits(dtype, [60])]))


@pytest.mark.parametrize("name", ["lgamma", "digamma"])
def test_float32_beside_roots(name):
    """There a small absolute error in `float64` is a large relative one."""
    near = {
        "lgamma": [1, 2, -2.4570247382, -2.7476826467, -3.1435808883, -3.9552942849, -4.0393618397],
        "digamma": [1.4616321450, -0.5040830083, -1.5734984732, -2.6107208684, -3.6352933664],
    }
    bits = np.array(near[name], np.float32).view(np.int32)
    check(name, np.add.outer(bits, np.arange(-8, 9, dtype=np.int32)).ravel().view(np.float32))


@pytest.mark.parametrize(
    ("value", "rounded"),
    [
        *[(2049, 2048), (2051, 2052), (-2049.001, -2050), (65519.9, 65504), (65520, math.inf)],
        *[(2.0**-25, 0), (-(2.0**-25), -0.0), (3 * 2.0**-25, 2.0**-23), (1e-300, 0)],
    ],
)
def test_the_judge_rounds_as_ieee_754_does(value, rounded):
    assert repr(exact.nearest(value, dtypes.float16)) == repr(float(rounded))
