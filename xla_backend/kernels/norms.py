"""Normalisation layers."""

import jax.numpy as jnp
from jax import Array, lax

from xla_backend.precision import widened


def layer_norm(x: Array, scale: Array, offset: Array, *, axis: int, epsilon: float) -> Array:
    centred = x - jnp.mean(x, axis, keepdims=True)
    variance = jnp.mean(centred * centred, axis, keepdims=True)
    scale, offset = (lax.broadcast_in_dim(row, x.shape, [axis]) for row in (scale, offset))
    return centred * lax.rsqrt(variance + epsilon) * scale + offset


KERNELS = {"layer_norm": widened(layer_norm)}
