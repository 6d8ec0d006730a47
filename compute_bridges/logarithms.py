"""Logarithms to other bases, which we have no op for."""

import math

import compute_api as ca
from compute_api import dtypes


def logarithm(f: ca.Function, x: ca.Value, base: int) -> ca.Value:
    """It is exact at the powers of `base`: people take the floor of log2(8), and expect 3."""
    result = f.log(x) / math.log(base)
    if x.dtype in dtypes.COMPLEX:
        return result
    whole = f.round_even(result)
    return f.where(f.pow(base, whole) == x, whole, result)
