"""Arithmetic."""

import jax.numpy as jnp
from jax import Array, lax

from compute_api import dtypes


def power(x: Array, y: Array) -> Array:
    if x.dtype not in dtypes.INTEGER:
        return lax.pow(x, y)
    # By repeated squaring. Under a negative power only 1 and -1 survive.
    result, square = jnp.ones_like(x), x
    for bit in range(dtypes.bit_width(x.dtype)):
        result, square = jnp.where((y >> bit) & 1 != 0, result * square, result), square * square
    return jnp.where((y < 0) & (jnp.abs(x) != 1), 0, result)


KERNELS = {
    "add": lax.add,
    "atan2": lax.atan2,
    "div": lax.div,
    "maximum": lax.max,
    "minimum": lax.min,
    "mul": lax.mul,
    "pow": power,
    "rem": lax.rem,
    "sub": lax.sub,
}
