"""Polynomials, for the default bodies of functions that have no closed form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compute_api.value import Value


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """The polynomial with two or more `coefficients`, the constant one first, at `x`."""
    result = x * coefficients[-1] + coefficients[-2]
    for coefficient in reversed(coefficients[:-2]):
        result = result * x + coefficient
    return result


class Fit(NamedTuple):
    """The Chebyshev series of a smooth function without roots, from `low` to `high`."""

    low: float
    high: float
    coefficients: tuple[float, ...]

    def __call__(self, x: Value) -> Value:
        """The function at `x`, from as many terms as the dtype of `x` has use for."""
        sizes = np.abs(self.coefficients)
        terms = np.flatnonzero(sizes > sizes[0] * np.finfo(x.dtype).eps / 8)[-1] + 1
        # The series fall off so fast that plain powers are as stable, at half the additions.
        powers = np.polynomial.chebyshev.cheb2poly(self.coefficients[:terms])
        centre, radius = (self.high + self.low) / 2, (self.high - self.low) / 2
        return polynomial((x - centre) * (1 / radius), powers.tolist())
