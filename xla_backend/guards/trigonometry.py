"""Mends the circular functions where they overflow or underflow too soon."""

import math

import jax.numpy as jnp
from jax import Array, lax

from xla_backend.guards.elementary import Unary, if_complex


def complex_sin(plain: Unary, z: Array) -> Array:
    real, imag = _without_early_overflow(plain, z)
    return lax.complex(jnp.where(z.real == 0, z.real, real), imag)  # Not the NaN of `0 * inf`.


def complex_cos(plain: Unary, z: Array) -> Array:
    real, imag = _without_early_overflow(plain, z)
    return lax.complex(real, jnp.where(z.real == 0, -z.real * lax.sign(z.imag), imag))


def small_asin(plain: Unary, x: Array) -> Array:
    # XLA halves `x` first, and so flushes the smallest normal numbers to 0.
    return jnp.where(lax.abs(x) < 2.0**-30, x, plain(x))


def _without_early_overflow(plain: Unary, z: Array) -> tuple[Array, Array]:
    # XLA takes `exp(|y|)`, which overflows while the result is still finite. That far from the
    # real axis, a step of 2 towards it is exact and only divides the result by e squared.
    y = z.imag
    far = lax.abs(y) > 64
    nearer = plain(lax.complex(z.real, jnp.where(far, y - 2 * lax.sign(y), y)))
    scale = jnp.where(far, math.exp(2), jnp.ones_like(y))
    return nearer.real * scale, nearer.imag * scale


GUARDS = {"asin": small_asin, "cos": if_complex(complex_cos), "sin": if_complex(complex_sin)}
