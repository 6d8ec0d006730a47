"""Normalisation layers. The batch norms take their default bodies: XLA's own variance cancels."""

import jax.numpy as jnp
from jax import Array, lax

from xla_backend.precision import widened


def layer_norm(x: Array, scale: Array, offset: Array, *, axis: int, epsilon: float) -> Array:
    total = jnp.sum(x, axis, keepdims=True)
    # XLA would multiply by the reciprocal of a count that it can see. The mean of seven times 1e6
    # is then a little off, and the norm blows that up to 1.
    mean = total / lax.optimization_barrier(jnp.full_like(total, x.shape[axis]))
    scaled = rms_norm(x - mean, scale, axis=axis, epsilon=epsilon)
    return scaled + lax.broadcast_in_dim(offset, x.shape, [axis])


def rms_norm(x: Array, scale: Array, *, axis: int, epsilon: float) -> Array:
    mean_square = jnp.mean(x * x, axis, keepdims=True)
    return x * lax.rsqrt(mean_square + epsilon) * lax.broadcast_in_dim(scale, x.shape, [axis])


KERNELS = {"layer_norm": widened(layer_norm), "rms_norm": widened(rms_norm)}
