"""Derives each Chebyshev series of `compute_api.ops.fits` again, from its definition."""

import mpmath as mp
import pytest

from compute_api.ops import fits
from compute_api.ops.approximation import Fit

NODES = 40


def scaled_erfc(t):
    x = 3 / t - 3
    return (x + 0.5) * mp.exp(x * x) * mp.erfc(x)


def erf_inv_over_x(w):
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def erf_inv_tail(root):
    return erf_inv_over_x(root * root) / root


def scaled_i0e(t):
    x = 4 / t - 4
    return mp.besseli(0, x) * mp.exp(-x) * mp.sqrt(1 + x)


def scaled_i1e(t):
    x = 4 / t - 4
    return mp.besseli(1, x) * mp.exp(-x) * (1 + x) ** 1.5 / x


def lgamma_over_roots(log):
    x = mp.exp(log)
    return mp.loggamma(x) / ((x - 1) * (x - 2))


def digamma_deficit(log):
    x = mp.exp(log)
    return x * (log - mp.digamma(x))


DEFINITIONS = {
    "ERFC": scaled_erfc,
    "ERF_INV_CENTRE": erf_inv_over_x,
    "ERF_INV_TAIL": erf_inv_tail,
    "ERF_INV_FAR_TAIL": erf_inv_tail,
    "I0E_NEAR": scaled_i0e,
    "I0E_FAR": scaled_i0e,
    "I1E_NEAR": scaled_i1e,
    "I1E_FAR": scaled_i1e,
    "LGAMMA": lgamma_over_roots,
    "DIGAMMA": digamma_deficit,
}


def chebyshev_series(function, low, high):
    """The coefficients, as far as they matter in float64."""
    with mp.workdps(45):
        angles = [mp.pi * (k + 0.5) / NODES for k in range(NODES)]
        values = [function(low + (mp.mpf(high) - low) * (1 + mp.cos(a)) / 2) for a in angles]
        series = [
            float(mp.fdot(values, [mp.cos(j * a) for a in angles]) * (2 if j else 1) / NODES)
            for j in range(NODES)
        ]
    last = max(j for j, c in enumerate(series) if abs(c) > series[0] * 2**-55)
    return tuple(series[: last + 1])


@pytest.mark.parametrize("name", [n for n, fit in vars(fits).items() if isinstance(fit, Fit)])
def test_series_matches_its_definition(name):
    fit = getattr(fits, name)
    series = chebyshev_series(DEFINITIONS[name], fit.low, fit.high)
    assert fit.coefficients == pytest.approx(series, rel=0, abs=1e-19)
