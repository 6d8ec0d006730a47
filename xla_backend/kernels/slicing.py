"""Slices."""

from jax import Array, lax

from compute_api.shapes import Dims


def static_slice(x: Array, *, starts: Dims, stops: Dims, strides: Dims) -> Array:
    return lax.slice(x, starts, stops, strides)


KERNELS = {"slice": static_slice}
