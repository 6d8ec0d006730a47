"""Makes a softmax see the same operand each time that it reads it."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array

# From this size the YNN library runs the softmax, on an operand that is rounded once.
_YNN_FROM_SIZE = 4096


def round_operand(plain: Callable[..., Array], x: Array, *, axis: int) -> Array:
    # XLA works out a product `x` twice: rounded in `max(x)`, and as a fused multiply-add in
    # `x - max(x)`. Past 2e9 their difference overflows `exp`. A barrier is gone by then, but a
    # select is not.
    return plain(jnp.where(jnp.isnan(x), np.nan, x), axis=axis)


def round_small_operand(plain: Callable[..., Array], x: Array, *, axis: int) -> Array:
    return round_operand(plain, x, axis=axis) if x.size < _YNN_FROM_SIZE else plain(x, axis=axis)


CPU_GUARDS = dict.fromkeys(["log_softmax", "softmax"], round_small_operand)
CUDA_GUARDS = dict.fromkeys(["log_softmax", "softmax"], round_operand)
