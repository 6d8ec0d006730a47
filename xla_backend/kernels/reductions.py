"""Reductions.

`reduce` takes its default body. XLA's reducers cannot capture values, may use the initial value
many times, and on a GPU change the order of the elements.
"""

import numpy as np
from jax import Array, lax

from xla_backend.precision import widened


def argmax(x: Array, *, axis: int) -> Array:
    return lax.argmax(x, axis, np.int32)


def argmin(x: Array, *, axis: int) -> Array:
    return lax.argmin(x, axis, np.int32)


# Extremes are widened too: in `bfloat16` XLA compares subnormals as zeros, yet returns them.
KERNELS = {
    "argmax": argmax,
    "argmin": argmin,
    "reduce_and": lax.reduce_and,
    "reduce_max": widened(lax.reduce_max),
    "reduce_min": widened(lax.reduce_min),
    "reduce_or": lax.reduce_or,
    "reduce_prod": widened(lax.reduce_prod),
    "reduce_sum": widened(lax.reduce_sum),
    "reduce_xor": lax.reduce_xor,
}
