"""Rearranging axes."""

from jax import Array, lax

from compute_api.shapes import Dims


def reshape(x: Array, *, dims: Dims) -> Array:
    return lax.reshape(x, dims)


def transpose(x: Array, *, axes: Dims) -> Array:
    return lax.transpose(x, axes)


def reverse(x: Array, *, axes: Dims) -> Array:
    return lax.rev(x, axes)


KERNELS = {"reshape": reshape, "reverse": reverse, "transpose": transpose}
