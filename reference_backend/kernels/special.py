"""Error functions and Bessel functions."""

import numpy as np
from scipy import special

from compute_api.dtypes import HostArray
from reference_backend.precision import widened

# Below this, SciPy's series for the Bessel functions cancel, and lose 10 ULPs.
_INTEGRATED_BELOW = 8
_ANGLES = (np.arange(20) + 0.5) * np.pi / 20


def erfc(x: HostArray) -> HostArray:
    # SciPy rounds x * x on the way, which costs up to 500 ULPs. A float32 has an exact square.
    tail = np.clip(x, 0.5, 28)
    head = tail.astype(np.float32).astype(np.float64)
    scaled = special.erfcx(tail) * np.exp((head - tail) * (head + tail))
    return np.where(x > 0.5, scaled * np.exp(-head * head), special.erfc(x))


def erf_inv(x: HostArray) -> HostArray:
    return np.asarray(np.copysign(special.erfinv(x), x))  # SciPy loses the sign of a zero.


def bessel_i0e(x: HostArray) -> HostArray:
    return np.where(np.abs(x) <= _INTEGRATED_BELOW, _bessel_mean(x, 0), special.i0e(x))


def bessel_i1e(x: HostArray) -> HostArray:
    return np.where(np.abs(x) <= _INTEGRATED_BELOW, x * _bessel_mean(x, 1), special.i1e(x))


def _bessel_mean(x: HostArray, order: int) -> HostArray:
    """Poisson's integral by the midpoint rule, which converges fast on a periodic function."""
    decays = np.exp(np.multiply.outer(np.abs(x), -2 * np.sin(_ANGLES / 2) ** 2))
    return np.asarray(np.mean(decays * np.sin(_ANGLES) ** (2 * order), axis=-1))


KERNELS = {
    "bessel_i0e": widened(bessel_i0e),
    "bessel_i1e": widened(bessel_i1e),
    "erf": widened(special.erf),
    "erf_inv": widened(erf_inv),
    "erfc": widened(erfc),
}
