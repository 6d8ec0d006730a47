"""Polynomials, for the default bodies of functions that have no closed form."""

from collections.abc import Sequence

from compute_api.value import Value


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """The polynomial with two or more `coefficients`, the constant one first, at `x`."""
    result = x * coefficients[-1] + coefficients[-2]
    for coefficient in reversed(coefficients[:-2]):
        result = result * x + coefficient
    return result
