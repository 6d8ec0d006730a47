"""Mends exponentials, logarithms and roots. None of this touches real `exp`, `log` or `sqrt`."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from compute_api import dtypes
from xla_backend.guards.elementary import OLD_FORMULAS, Unary, flushed, if_complex, log_parts


def infinite_abs(plain: Unary, z: Array) -> Array:
    # XLA lets a NaN in one part hide an infinity in the other.
    return jnp.where(jnp.isinf(z), np.inf, plain(z))


def vanishing_exp(plain: Unary, z: Array) -> Array:
    # A magnitude of 0 needs no angle, but XLA multiplies it by the NaN of `cos(inf)`.
    return jnp.where(z.real == -np.inf, 0, plain(z))


def accurate_expm1(plain: Unary, x: Array) -> Array:
    if x.dtype in dtypes.COMPLEX:
        return _complex_expm1(plain, x)
    if x.dtype.itemsize == 2 or not OLD_FORMULAS:
        return plain(x)
    # XLA builds this on its `tanh` near 0, and on the poor last binade of its `exp`: 5 ULPs each.
    series = jnp.zeros_like(x)
    for n in range(15 if x.dtype == dtypes.float64 else 9, 1, -1):
        series = x * (1 / math.factorial(n) + series)
    large = x > 64
    power = lax.exp(jnp.where(large, x - 1, x)) * jnp.where(large, math.e, jnp.ones_like(x))
    return jnp.where(lax.abs(x) < 0.5, jnp.where(x == 0, x, x + x * series), power - 1)


def _complex_expm1(plain: Unary, z: Array) -> Array:
    # XLA's `cos(y) - 1` cancels near each multiple of 2 pi but 0, and its `exp(x)` overflows early.
    x, y = z.real, z.imag
    real = accurate_expm1(plain, x) * lax.cos(y) - 2 * lax.sin(y / 2) ** 2
    near = lax.complex(real, lax.exp(x) * lax.sin(y))
    return jnp.where(lax.abs(x) < 1, near, vanishing_exp(lax.exp, z) - 1)


def complex_log(plain: Unary, z: Array) -> Array:
    # XLA's has the fault of its `log1p`, and gives the wrong angle for a subnormal imaginary part.
    size, angle = log_parts(z)
    return lax.complex(jnp.where(jnp.isinf(z), np.inf, size), angle)


def accurate_log1p(plain: Unary, x: Array) -> Array:
    if x.dtype in dtypes.COMPLEX:
        return _complex_log1p(plain, x)
    if x.dtype == dtypes.float64 and OLD_FORMULAS:
        # XLA's rational function is up to 130 ULPs off between -0.42 and -0.3.
        return jnp.where(x < -0.25, lax.log(1 + x), plain(x))
    return plain(x)


def _complex_log1p(plain: Unary, z: Array) -> Array:
    # XLA squares the distance from -1, which underflows: `log1p(-1 + 1e-30j)` is infinite.
    if z.dtype == dtypes.complex64:  # The real part cancels near the unit circle.
        return _complex_log1p(plain, z.astype(dtypes.complex128)).astype(z.dtype)
    x, y = z.real, z.imag
    log = complex_log(lax.log, lax.complex(1 + x, y))
    near_zero = accurate_log1p(plain, x * (2 + x) + y * y) / 2
    return lax.complex(jnp.where(x * x + y * y < 0.25, near_zero, log.real), log.imag)


def sqrt_on_cut(plain: Unary, z: Array) -> Array:
    # XLA picks the side of the cut by `y < 0`, which is false for -0.
    root = plain(z)
    return lax.complex(root.real, jnp.copysign(root.imag, z.imag))


def cbrt_of_subnormal(plain: Unary, x: Array) -> Array:
    # Every subnormal `float32` gives 5.6e-16.
    return plain(flushed(x))


GUARDS = {
    "abs": if_complex(infinite_abs),
    "exp": if_complex(vanishing_exp),
    "expm1": accurate_expm1,
    "log": if_complex(complex_log),
    "log1p": accurate_log1p,
    "sqrt": if_complex(sqrt_on_cut),
}
CPU_GUARDS = {"cbrt": cbrt_of_subnormal}
