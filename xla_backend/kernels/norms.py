"""Normalisation layers. The batch norms take their default bodies: XLA's own variance cancels."""

import jax.numpy as jnp
from jax import Array, lax

from xla_backend.precision import widened


def layer_norm(x: Array, scale: Array, offset: Array, *, axis: int, epsilon: float) -> Array:
    scaled = rms_norm(x - jnp.mean(x, axis, keepdims=True), scale, axis=axis, epsilon=epsilon)
    return scaled + lax.broadcast_in_dim(offset, x.shape, [axis])


def rms_norm(x: Array, scale: Array, *, axis: int, epsilon: float) -> Array:
    mean_square = jnp.mean(x * x, axis, keepdims=True)
    return x * lax.rsqrt(mean_square + epsilon) * lax.broadcast_in_dim(scale, x.shape, [axis])


KERNELS = {"layer_norm": widened(layer_norm), "rms_norm": widened(rms_norm)}
