"""Makes conversions round once, and overflow as they should, and keeps bitcasts apart."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from compute_api import dtypes
from compute_api.dtypes import DType
from xla_backend.versions import OLD_JAX

_FLOAT32_DIGITS = 24
# Leaves 12 bits of mantissa: two more than float16 has, and few enough for a subnormal float32.
_FLOAT64_SURPLUS = 40
_LAST_TO_FIT_E4M3 = 464


def round_once(plain: Callable[..., Array], x: Array, *, dtype: DType) -> Array:
    # XLA reaches the 16-bit floats through float32, where a value just beside a tie lands on it.
    # After a rounding to odd, the step to float32 is exact, and no tie is made or broken.
    if dtypes.real_part(x.dtype) == dtypes.float64 and dtype in (dtypes.float16, dtypes.bfloat16):
        bits = lax.bitcast_convert_type(jnp.real(x), dtypes.uint64)
        x = lax.bitcast_convert_type(_to_odd(bits, _FLOAT64_SURPLUS), dtypes.float64)
    elif x.dtype in dtypes.INTEGER and x.dtype.itemsize >= 4 and dtype == dtypes.bfloat16:
        # float16 overflows before float32 has to round an integer.
        digits = dtypes.bit_width(x.dtype) - lax.clz(jnp.where(x < 0, ~x, x))
        x = _to_odd(x, jnp.maximum(digits, _FLOAT32_DIGITS) - _FLOAT32_DIGITS)
    return plain(x, dtype=dtype)


def keep_overflow(plain: Callable[..., Array], x: Array, *, dtype: DType) -> Array:
    result = plain(x, dtype=dtype)
    if dtype != dtypes.float8_e4m3fn or x.dtype not in dtypes.INTEGER or x.dtype.itemsize == 1:
        return result
    # XLA takes it that an integer never converts to NaN, and drops the tests for one that follow.
    overflows = jnp.abs(x.astype(dtypes.float32)) > _LAST_TO_FIT_E4M3
    return jnp.where(overflows, jnp.nan, result)


def keep_widths_apart(plain: Callable[..., Array], x: Array, *, dtype: DType) -> Array:
    # Older versions merge two bitcasts into one, which cannot add or take the axes of both.
    result = plain(x, dtype=dtype)
    return lax.optimization_barrier(result) if OLD_JAX and result.ndim != x.ndim else result


def _to_odd(x: Array, dropped: Array | int) -> Array:
    """Clears the low bits, but sets the last one kept if any of them was set."""
    kept = x >> dropped
    return (kept | (kept << dropped != x)) << dropped


GUARDS = {"bitcast": keep_widths_apart, "convert": round_once}
CPU_GUARDS = {"convert": keep_overflow}
