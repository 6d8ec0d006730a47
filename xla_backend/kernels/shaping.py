"""Rearranging axes."""

from jax import Array, lax

from compute_api.shapes import Dims


def reshape(x: Array, *, dims: Dims) -> Array:
    return lax.reshape(x, dims)


def transpose(x: Array, *, axes: Dims) -> Array:
    return lax.transpose(x, axes)


def broadcast_in_dim(x: Array, *, dims: Dims, axes: Dims) -> Array:
    return lax.broadcast_in_dim(x, dims, axes)


def concatenate(*parts: Array, axis: int) -> Array:
    return lax.concatenate(parts, axis)


def pad(x: Array, fill: Array, *, padding: tuple[tuple[int, int, int], ...]) -> Array:
    return lax.pad(x, fill, padding)


def reverse(x: Array, *, axes: Dims) -> Array:
    return lax.rev(x, axes)


KERNELS = {
    "broadcast_in_dim": broadcast_in_dim,
    "concatenate": concatenate,
    "pad": pad,
    "reshape": reshape,
    "reverse": reverse,
    "transpose": transpose,
}
