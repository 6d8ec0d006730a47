"""Keeps quotients, powers and angles right at the ends of the float range."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from compute_api import dtypes


def scale_quotient(plain: Callable[..., Array], x: Array, y: Array) -> Array:
    # XLA's complex division adds parts that can overflow, and multiplies parts that can underflow.
    if x.dtype not in dtypes.COMPLEX:
        return plain(x, y)
    x_scale, y_scale = _safe_scale(x), _safe_scale(y)
    return _scaled(plain(_scaled(x, x_scale), _scaled(y, y_scale)), y_scale / x_scale)


def sound_power(plain: Callable[..., Array], x: Array, y: Array) -> Array:
    if x.dtype not in dtypes.COMPLEX:
        return plain(_flushed(x), _flushed(y))
    # XLA forms |x| ** real(y) apart, which overflows when the power does not, and gives NaN for
    # many powers of 0 and infinity.
    real, imag = _flushed(x.real), _flushed(x.imag)
    low, high = lax.min(abs(real), abs(imag)), lax.max(abs(real), abs(imag))
    log = lax.log(high) + 0.5 * lax.log1p(jnp.where(low == high, 1, low / high) ** 2)
    angle = sound_angle(lax.atan2, imag, real)
    size, turn = lax.exp(y.real * log - y.imag * angle), y.real * angle + y.imag * log
    power = lax.complex(size * lax.cos(turn), size * lax.sin(turn))
    return jnp.where((y == 0) | (x == 1), 1, jnp.where(size == 0, 0, power))


def sound_angle(plain: Callable[..., Array], y: Array, x: Array) -> Array:
    # LLVM folds the angle of two constant zeros to NaN. A step along the x axis keeps the angle.
    y, x = _flushed(y), _flushed(x)
    return plain(y, jnp.where((x == 0) & (y == 0), jnp.copysign(jnp.ones_like(x), x), x))


def _flushed(x: Array) -> Array:
    # The C library tells subnormals from zero by their bits, then computes with them while the
    # processor reads them as zero: atan2 gives NaN or the wrong sign, and pow a wrong
    # number. Those of float16 are normal by the time it sees them.
    if x.dtype not in dtypes.FLOAT - {dtypes.float16}:
        return x
    # By bits, because LLVM folds away a choice between `x` and a zero that equals it.
    bits = lax.bitcast_convert_type(x, dtypes.signed_like(x.dtype))
    sign = bits & dtypes.lowest(bits.dtype)
    is_subnormal = (bits ^ sign) < 1 << int(jnp.finfo(x.dtype).nmant)
    return lax.bitcast_convert_type(jnp.where(is_subnormal, sign, bits), x.dtype)


def _safe_scale(z: Array) -> Array:
    """A power of two that moves `z` away from either end of the range."""
    info, size = np.finfo(z.dtype), lax.max(abs(z.real), abs(z.imag))
    scale = jnp.where(size > info.max / 4, 0.25, jnp.ones_like(size))
    return jnp.where(size < info.smallest_normal / info.eps**2, info.eps**-2, scale)


def _scaled(z: Array, scale: Array) -> Array:
    return lax.complex(z.real * scale, z.imag * scale)


GUARDS = {"div": scale_quotient, "pow": sound_power}
CPU_GUARDS = {"atan2": sound_angle}
