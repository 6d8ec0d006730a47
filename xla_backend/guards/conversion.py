"""Makes conversions round once.

XLA reaches the narrow floats through `float32`, where a value just beside a tie lands on it. A
first rounding to odd, which sets the last bit kept if any dropped bit was set, cannot do that.
"""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from compute_api import dtypes
from compute_api.dtypes import DType

_FLOAT32_DIGITS = 24
# Leaves 12 bits of mantissa: two more than float16 has, and few enough for a subnormal float32.
_FLOAT64_SURPLUS = 40


def round_once(plain: Callable[..., Array], x: Array, *, dtype: DType) -> Array:
    if dtypes.real_part(x.dtype) == dtypes.float64 and dtype in (dtypes.float16, dtypes.bfloat16):
        bits = lax.bitcast_convert_type(jnp.real(x), dtypes.uint64)
        x = lax.bitcast_convert_type(_to_odd(bits, _FLOAT64_SURPLUS), dtypes.float64)
    elif x.dtype in dtypes.INTEGER and x.dtype.itemsize >= 4 and dtype == dtypes.bfloat16:
        # The other narrow floats overflow before float32 has to round an integer.
        digits = dtypes.bit_width(x.dtype) - lax.clz(jnp.where(x < 0, ~x, x))
        x = _to_odd(x, jnp.maximum(digits, _FLOAT32_DIGITS) - _FLOAT32_DIGITS)
    return plain(x, dtype=dtype)


def _to_odd(x: Array, dropped: Array | int) -> Array:
    kept = x >> dropped
    return (kept | (kept << dropped != x)) << dropped


GUARDS = {"convert": round_once}
