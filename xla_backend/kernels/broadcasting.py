"""Repeating an array."""

from jax import Array, lax

from compute_api.shapes import Dims


def broadcast_in_dim(x: Array, *, dims: Dims, axes: Dims) -> Array:
    return lax.broadcast_in_dim(x, dims, axes)


KERNELS = {"broadcast_in_dim": broadcast_in_dim}
