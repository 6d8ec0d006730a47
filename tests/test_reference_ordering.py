"""The reference's sorts, against Python's own."""

import math

import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.helpers.index_inputs import awkward_bits


def rank_of(number):
    if isinstance(number, int):
        return (number,)
    return (1,) if math.isnan(number) else (0, number, math.copysign(1, number))


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", dtypes.in_order(dtypes.ALL - dtypes.COMPLEX), ids=str)
def test_argsort(dtype, descending):
    x = awkward_bits(dtype, [500])
    ranks = [rank_of(number) for number in x.tolist()]
    actual = ca.evaluate(ca.Builder().argsort(x, descending=descending), "reference")
    assert actual.tolist() == sorted(range(len(x)), key=ranks.__getitem__, reverse=descending)


def test_sort_by_is_stable_at_every_length():
    rng = np.random.default_rng(0)
    for size in [*range(40), 127, 128, 129]:
        x = rng.integers(0, 64, (3, size))
        result = ca.Builder().sort_by(lambda f, a, b: a >> 3 < b >> 3, x)
        expected = [sorted(line, key=lambda n: n >> 3) for line in x.tolist()]
        assert ca.evaluate(result, "reference").tolist() == expected


@pytest.mark.parametrize("backend", ["reference", "xla"])
def test_sort_by_with_no_order_still_permutes(backend):
    x = np.random.default_rng(0).permutation(999)
    for comparator in (lambda f, a, b: True, lambda f, a, b: (a * 7 + b) & 4 == 0):
        result = ca.evaluate(ca.Builder().sort_by(comparator, x), backend)
        assert sorted(result.tolist()) == list(range(999))
