"""Activation functions. `gelu` and `silu` take their default bodies."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from xla_backend.precision import widened


def softmax(x: Array, *, axis: int) -> Array:
    weights = lax.exp(_below_peak(x, axis))
    return weights / jnp.sum(weights, axis, keepdims=True)


def log_softmax(x: Array, *, axis: int) -> Array:
    shifted = _below_peak(x, axis)
    return shifted - lax.log(jnp.sum(lax.exp(shifted), axis, keepdims=True))


def _below_peak(x: Array, axis: int) -> Array:
    # A NaN reaches the whole row through the sum, so this maximum needs no guard.
    return x - jnp.max(x, axis, keepdims=True, initial=-np.inf)


KERNELS = {"log_softmax": widened(log_softmax), "softmax": widened(softmax)}
