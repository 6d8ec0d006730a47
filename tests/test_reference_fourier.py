"""The reference's Fourier transforms, against the sums that define them."""

import mpmath as mp
import numpy as np
import pytest

import compute_api as ca
from conformance_tests.inputs import random

SIZES = [1, 2, 3, 8, 13, 30]


def by_sums(x, sign):
    """The transform along both axes of a matrix, without the inverse's division."""
    rows, columns = x.shape
    result = np.empty(x.shape, complex)
    with mp.workdps(30):
        for k, m in np.ndindex(x.shape):
            turns = [mp.mpf(i * k) / rows + mp.mpf(j * m) / columns for i, j in np.ndindex(x.shape)]
            result[k, m] = mp.fdot(x.ravel().tolist(), [mp.expjpi(2 * sign * t) for t in turns])
    return result


def check(op, x, expected, **attributes):
    actual = ca.evaluate(getattr(ca.Builder(), op)(x, axes=(0, 1), **attributes), "reference")
    allowed = 4 * np.finfo(float).eps * np.abs(expected).max()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=allowed, strict=True)


@pytest.mark.parametrize("size", SIZES)
def test_complex_transforms(size):
    x = random("complex128", [3, size])
    check("fft", x, by_sums(x, -1))
    check("ifft", x, by_sums(x, 1) / x.size)


@pytest.mark.parametrize("size", SIZES)
def test_real_transforms(size):
    x = random("float64", [3, size])
    half = by_sums(x, -1)[:, : size // 2 + 1]
    check("rfft", x, half)
    check("irfft", half, x, size=size)
