"""Gamma and zeta functions."""

import math

import numpy as np
from scipy import special

from compute_api.dtypes import HostArray
from reference_backend.precision import widened

_FACTORIALS = np.array([float(math.factorial(n)) for n in range(170)])
_SUMMED_TERMS = 16


def lgamma(x: HostArray) -> HostArray:
    # SciPy overflows on the way near 0 and near the top of the range, and keeps the sign of -inf.
    size = np.abs(x)
    result = np.where(size < 1e-20, -np.log(size), special.gammaln(x))
    return np.where(size > 1e300, np.where(x > 0, x * (np.log(size) - 1), np.inf), result)


def digamma(x: HostArray) -> HostArray:
    # SciPy's own reflection is loose just above each pole.
    offset = x - np.rint(x)
    cotangent = np.sin(np.pi * (0.5 - np.abs(offset))) / np.sin(np.pi * offset)
    reflected = np.where(offset == 0, np.nan, special.digamma(1 - x) - np.pi * cotangent)
    return np.where(x < 0, reflected, special.digamma(x))


def polygamma(n: HostArray, x: HostArray) -> HostArray:
    listed = n < len(_FACTORIALS)
    # Past the table, n! is factor * unit ** (n + 1) by Stirling's formula.
    stirling = np.sqrt(2 * np.pi / n) * np.exp(1 + 1 / (12 * n) - 1 / (360 * n**3) + n**-5 / 1260)
    factor = np.where(listed, _FACTORIALS.take(n.astype(np.int64), mode="clip"), stirling)
    sign = np.where(n % 2 == 0, -1, 1)
    result = sign * _power_sum(n + 1, x, sign, factor, np.where(listed, 1, n / np.e))
    return np.where((n >= 0) & (n % 1 == 0), np.where(n == 0, digamma(x), result), np.nan)


def zeta(x: HostArray, q: HostArray) -> HostArray:
    total = _power_sum(x, q, np.where(x % 2 == 1, -1, 1), 1, 1)
    is_real = (q > 0) | (x == np.floor(x)) | (q == np.floor(q))
    return np.where((x == 1) & ~np.isnan(q), np.inf, np.where((x > 1) & is_real, total, np.nan))


def _power_sum(
    s: HostArray, q: HostArray, sign: HostArray, factor: HostArray | int, unit: HostArray | int
) -> HostArray:
    """`factor` times the sum of `((q + k) / unit) ** -s`, where `sign` is `(-1) ** s`.

    SciPy's `zeta` loses `s` ULPs, underflows early, and takes a step for each unit of `-q`.
    """
    above, below = q - np.floor(q), np.ceil(q) - q
    whole, up, down, beyond = _positive_sum(s, np.stack([q, above, below, 1 - q]), factor, unit)
    nearest = np.where(above < below, up, sign * down)
    negative = np.where(np.isinf(nearest), nearest, up + sign * down - sign * beyond)
    negative = np.where((above == below) & (sign < 0), beyond, negative)
    return np.where(q > 0, whole, np.where(above == 0, np.inf, negative))


def _positive_sum(
    s: HostArray, q: HostArray, factor: HostArray | int, unit: HostArray | int
) -> HostArray:
    """The first terms as fractions of the very first, then the Euler-Maclaurin formula."""
    terms = (np.exp(-s * np.log1p(k / q)) for k in range(_SUMMED_TERMS - 1, 0, -1))
    area, edge = q * np.exp((1 - s) * np.log1p(_SUMMED_TERMS / q)), q + _SUMMED_TERMS
    correction, derivative = np.full_like(q, 0.5), s / edge
    for k in range(2, _SUMMED_TERMS + 1, 2):
        # B(k) / k!, from Euler's formula for zeta at an even number.
        weight = (-1) ** (k // 2 + 1) * 2 * special.zeta(k) / (2 * np.pi) ** k
        correction = correction + weight * derivative
        derivative = derivative * ((s + k - 1) / edge) * ((s + k) / edge)
    root = (q / unit) ** (-s / 2)
    head = root * factor * (sum(terms, np.where(area == 0, 0, area / edge * correction)) + 1)
    integral = np.where(area == 0, 0, root * factor * area / (s - 1))
    return np.where(root == 0, 0, (head + integral) * root)


KERNELS = {
    "digamma": widened(digamma),
    "lgamma": widened(lgamma),
    "polygamma": widened(polygamma),
    "zeta": widened(zeta),
}
