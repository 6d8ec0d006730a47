"""Keeps quotients, powers and angles right at the ends of the float range."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from compute_api import dtypes
from xla_backend.guards.elementary import flushed, log_parts, sound_angle


def scale_quotient(plain: Callable[..., Array], x: Array, y: Array) -> Array:
    # XLA's complex division adds parts that can overflow, and multiplies parts that can underflow.
    if x.dtype not in dtypes.COMPLEX:
        return plain(x, y)
    x_scale, y_scale = _safe_scale(x), _safe_scale(y)
    return _scaled(plain(_scaled(x, x_scale), _scaled(y, y_scale)), y_scale / x_scale)


def keep_zero_divisor(plain: Callable[..., Array], x: Array, y: Array) -> Array:
    # The code generator makes `n / n` 1 before it adds its test for 0, and XLA finds operands to
    # be the same after the veils are gone. For a constant divisor the select folds away.
    if x.dtype not in dtypes.INTEGER:
        return plain(x, y)
    return jnp.where(y == 0, ~jnp.zeros_like(x), plain(x, y))


def sound_power(plain: Callable[..., Array], x: Array, y: Array) -> Array:
    if x.dtype not in dtypes.COMPLEX:
        return plain(flushed(x), flushed(y))
    # XLA forms |x| ** real(y) apart, which overflows when the power does not, and gives NaN for
    # many powers of 0 and infinity.
    log, angle = log_parts(x)
    size, turn = lax.exp(y.real * log - y.imag * angle), y.real * angle + y.imag * log
    power = lax.complex(size * lax.cos(turn), size * lax.sin(turn))
    return jnp.where((y == 0) | (x == 1), 1, jnp.where(size == 0, 0, power))


def _safe_scale(z: Array) -> Array:
    """A power of two that moves `z` away from either end of the range."""
    info, size = np.finfo(z.dtype), lax.max(abs(z.real), abs(z.imag))
    scale = jnp.where(size > info.max / 4, 0.25, jnp.ones_like(size))
    return jnp.where(size < info.smallest_normal / info.eps**2, info.eps**-2, scale)


def _scaled(z: Array, scale: Array) -> Array:
    return lax.complex(z.real * scale, z.imag * scale)


GUARDS = {"div": scale_quotient, "pow": sound_power}
CPU_GUARDS = {"atan2": sound_angle, "div": keep_zero_divisor}
