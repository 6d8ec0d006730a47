"""Arithmetic. IEEE 754 already rounds a real sum, product or quotient once."""

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.extended import extended
from reference_backend.precision import widened


def mul(x: HostArray, y: HostArray) -> HostArray:
    return widened(_complex_mul)(x, y) if x.dtype in dtypes.COMPLEX else x * y


def div(x: HostArray, y: HostArray) -> HostArray:
    if x.dtype not in dtypes.INTEGER:
        return widened(_complex_div if x.dtype in dtypes.COMPLEX else np.divide)(x, y)
    return np.where(y == 0, ~np.zeros_like(x), (x - np.fmod(x, y)) // y)


def rem(x: HostArray, y: HostArray) -> HostArray:
    return (
        np.where(y == 0, x, np.fmod(x, y)) if x.dtype in dtypes.INTEGER else widened(np.fmod)(x, y)
    )


def power(x: HostArray, y: HostArray) -> HostArray:
    if x.dtype not in dtypes.INTEGER:
        return (widened(_complex_power) if x.dtype in dtypes.COMPLEX else extended(np.power))(x, y)
    # Under a negative power only 1 and -1 survive, and only the power's parity matters.
    return np.where((y < 0) & (np.abs(x) != 1), 0, np.power(x, np.where(y < 0, y & 1, y)))


def maximum(x: HostArray, y: HostArray) -> HostArray:
    if x.dtype not in dtypes.FLOAT:
        return np.asarray(np.maximum(x, y))
    return np.where((x > y) | np.isnan(x) | ((x == y) & np.signbit(y)), x, y)


def minimum(x: HostArray, y: HostArray) -> HostArray:
    return -maximum(-x, -y) if x.dtype in dtypes.FLOAT else np.minimum(x, y)


def next_after(x: HostArray, y: HostArray) -> HostArray:
    stepped = np.where(x == y, y, np.nextafter(x, y))  # For float16, NumPy gives `x` on a tie.
    return np.where(np.isnan(x), x, np.where(np.isnan(y), y, stepped))


def lerp(start: HostArray, end: HostArray, weight: HostArray) -> HostArray:
    from_start = weight.real < 0.5
    offset, span = np.where(from_start, weight, weight - 1), end - start
    step = np.where(np.isfinite(span), offset * span, 2 * offset * (end / 2 - start / 2))
    return np.asarray(np.where(from_start, start, end) + step)


def _complex_mul(x: HostArray, y: HostArray) -> HostArray:
    product = x * y  # One of its terms can overflow when neither of its parts does.
    return np.where(np.isfinite(product), product, _ldexp(_ldexp(x, -1) * y, 1))


def _complex_div(x: HostArray, y: HostArray) -> HostArray:
    # NumPy's quotient overflows and underflows on the way, so it gets operands near 1.
    x_exponent, y_exponent = (np.frexp(np.fmax(abs(z.real), abs(z.imag)))[1] for z in (x, y))
    quotient = _ldexp(x, -x_exponent) / _ldexp(y, -y_exponent)
    return np.where(np.isfinite(x) & np.isinf(y), 0, _ldexp(quotient, x_exponent - y_exponent))


def _ldexp(z: HostArray, exponent: HostArray | int) -> HostArray:
    result = np.empty_like(z)
    result.real, result.imag = np.ldexp(z.real, exponent), np.ldexp(z.imag, exponent)
    return result


def _complex_power(x: HostArray, y: HostArray) -> HostArray:
    log = np.log(x)
    size = np.exp(y.real * log.real - y.imag * log.imag)
    polar = np.where(size == 0, 0, size * np.exp(1j * (y.real * log.imag + y.imag * log.real)))
    # NumPy multiplies small whole powers out, which is more exact but can overflow on the way.
    moderate = (size > 1e-300) & (size < 1e300)
    return np.where((y == 0) | (x == 1), 1, np.where(moderate, np.power(x, y), polar))


KERNELS = {
    "add": np.add,
    "atan2": extended(np.arctan2),
    "div": div,
    "lerp": widened(lerp),
    "maximum": maximum,
    "minimum": minimum,
    "mul": mul,
    "next_after": next_after,
    "pow": power,
    "rem": rem,
    "sub": np.subtract,
}
