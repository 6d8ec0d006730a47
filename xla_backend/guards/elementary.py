"""What the guards of the elementary functions share."""

from collections.abc import Callable
from typing import TypeAlias

import jax.numpy as jnp
from jax import Array, lax

from compute_api import dtypes
from xla_backend.versions import OLD_JAX

Unary: TypeAlias = Callable[[Array], Array]

# Older versions have a poorer `expm1`, `log1p` and complex `tanh`. jax 0.12.2 is known to be sound.
OLD_FORMULAS = OLD_JAX


def if_complex(guard: Callable[[Unary, Array], Array]) -> Callable[[Unary, Array], Array]:
    """`guard` for complex operands. Real ones keep the plain kernel, and its speed."""
    return lambda plain, x: guard(plain, x) if x.dtype in dtypes.COMPLEX else plain(x)


def flushed(x: Array) -> Array:
    """`x` with a zero of the same sign for each subnormal.

    XLA calls the C library with the processor set to flush. Code there that tells a subnormal
    from zero by its bits, and then computes with it, returns nonsense.
    """
    if x.dtype not in dtypes.FLOAT - {dtypes.float16}:  # Those are normal once widened.
        return x
    # By bits, because LLVM folds away a choice between `x` and a zero that equals it.
    bits = lax.bitcast_convert_type(x, dtypes.signed_like(x.dtype))
    sign = bits & dtypes.lowest(bits.dtype)
    is_subnormal = (bits ^ sign) < 1 << int(jnp.finfo(x.dtype).nmant)
    return lax.bitcast_convert_type(jnp.where(is_subnormal, sign, bits), x.dtype)


def sound_angle(plain: Callable[..., Array], y: Array, x: Array) -> Array:
    # LLVM folds the angle of two constant zeros to NaN. A step along the x axis keeps the angle.
    y, x = flushed(y), flushed(x)
    return plain(y, jnp.where((x == 0) & (y == 0), jnp.copysign(jnp.ones_like(x), x), x))


def log_parts(z: Array) -> tuple[Array, Array]:
    """The logarithm of the magnitude of `z`, without overflow, and its angle."""
    x, y = flushed(z.real), flushed(z.imag)
    large, small = lax.max(lax.abs(x), lax.abs(y)), lax.min(lax.abs(x), lax.abs(y))
    ratio = jnp.where(large == small, 1, small / large)  # Both may be 0, or infinite.
    return lax.log(large) + lax.log1p(ratio * ratio) / 2, sound_angle(lax.atan2, y, x)
