"""Signs, exponentials and roots."""

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.extended import extend, extended
from reference_backend.kernels.complexes import join
from reference_backend.precision import narrow, widened


def absolute(x: HostArray) -> HostArray:
    if x.dtype in dtypes.COMPLEX:
        z = extend(x)
        return narrow(np.hypot(z.real, z.imag), dtypes.real_part(x.dtype))
    return np.asarray(np.abs(x))


def sign(x: HostArray) -> HostArray:
    if x.dtype in dtypes.COMPLEX:
        return extended(_direction)(x)
    return np.where(x == 0, x, np.sign(x))  # NumPy's sign of -0 is +0.


def expm1(x: HostArray) -> HostArray:
    if not np.iscomplexobj(x):
        return np.asarray(np.expm1(x))
    # NumPy's complex `expm1` overflows too soon, and is NaN at some infinities.
    return np.where(np.abs(x.real) < 1, np.expm1(x), np.exp(x) - 1)


def log1p(x: HostArray) -> HostArray:
    if not np.iscomplexobj(x):
        return np.asarray(np.log1p(x))
    # NumPy's complex `log1p` rounds `1 + x`, and so loses a small real part.
    log = np.log(join(1 + x.real, x.imag))
    near_zero = np.log1p(x.real * (2 + x.real) + x.imag**2) / 2
    return join(np.where(np.abs(x) < 0.5, near_zero, log.real), log.imag)


def logistic(x: HostArray) -> HostArray:
    left = x.real < 0
    inward = np.where(left, x, -x)  # Its exponential cannot overflow.
    power = np.exp(inward)
    total = 1 + power
    if np.iscomplexobj(x):
        # Near a pole the real part of that sum cancels. These two terms then have one sign.
        real = 2 * np.cos(x.imag / 2) ** 2 + np.expm1(inward.real) * np.cos(x.imag)
        total = np.where(inward.real > -1, join(real, power.imag), total)
    return np.asarray(np.where(left, power, 1) / total)


def sqrt(x: HostArray) -> HostArray:
    # A real root is correctly rounded as it is. By way of `long double` it would round twice.
    return (extended if x.dtype in dtypes.COMPLEX else widened)(np.sqrt)(x)


def rsqrt(x: HostArray) -> HostArray:
    return np.where(np.isinf(x) & np.iscomplexobj(x), 0, 1 / np.sqrt(x))


def cbrt(x: HostArray) -> HostArray:
    if not np.iscomplexobj(x):
        return np.asarray(np.cbrt(x))
    size = np.cbrt(np.abs(np.sqrt(x))) ** 2  # `abs(x)` can overflow, or be subnormal.
    angle = np.angle(x) / 3
    return join(size * np.cos(angle), np.where(angle == 0, angle, size * np.sin(angle)))


def _direction(z: HostArray) -> HostArray:
    larger = np.maximum(np.abs(z.real), np.abs(z.imag))
    x, y = z.real / larger, z.imag / larger
    return np.where(z == 0, z, join(x / np.hypot(x, y), y / np.hypot(x, y)))


KERNELS = {
    "abs": absolute,
    "cbrt": extended(cbrt),
    "exp": extended(np.exp),
    "expm1": extended(expm1),
    "log": extended(np.log),
    "log1p": extended(log1p),
    "logistic": extended(logistic),
    "neg": np.negative,
    "rsqrt": extended(rsqrt),
    "sign": sign,
    "sqrt": sqrt,
}
