"""Checks the reference's arithmetic against Python's integers and mpmath."""

import mpmath as mp
import numpy as np
import pytest

from compute_api import dtypes
from conformance_tests import catalogue
from conformance_tests.bounds import Step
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
    exact = [INTEGER_RULES[name](a, b) % 2**64 for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(KERNELS[name](x, y), np.array(exact, np.uint64).astype(dtype))


@pytest.mark.parametrize(
    ("name", "exact", "x_scale", "y_scale"),
    [
        ("div", mp.fdiv, 1, 1),
        ("div", mp.fdiv, 4e307, 4e307),
        ("div", mp.fdiv, 1e-315, 1e-310),
        ("pow", mp.power, 1, 1),
        ("pow", mp.power, 1e300, 0.2),
    ],
)
def test_complex(name, exact, x_scale, y_scale):
    x, y = random("complex128", [50], 0) * x_scale, random("complex128", [50], 1) * y_scale
    with mp.workdps(40):
        expected = np.array([complex(exact(a, b)) for a, b in zip(x, y, strict=True)])
    with np.errstate(all="ignore"):
        actual = KERNELS[name](x, y)
        allowed = catalogue.records()[name].bound.error(
            Step(KERNELS[name], (x, y), {}, (expected,))
        )
    assert np.isfinite(allowed).all()
    assert np.max(np.abs(actual - expected) / allowed) <= 0.5
