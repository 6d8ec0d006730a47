"""Activation functions."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from xla_backend.precision import widened


def softmax(x: Array, *, axis: int) -> Array:
    # A NaN reaches the whole row through the sum, so this maximum needs no guard.
    weights = lax.exp(x - jnp.max(x, axis, keepdims=True, initial=-np.inf))
    return weights / jnp.sum(weights, axis, keepdims=True)


KERNELS = {"softmax": widened(softmax)}
