"""Slices."""

from jax import Array, lax

from compute_api.shapes import Dims


def static_slice(x: Array, *, starts: Dims, stops: Dims, strides: Dims) -> Array:
    return lax.slice(x, starts, stops, strides)


def dynamic_slice(x: Array, *starts: Array, sizes: Dims) -> Array:
    return lax.dynamic_slice(x, starts, sizes, allow_negative_indices=False)


def dynamic_update_slice(x: Array, update: Array, *starts: Array) -> Array:
    return lax.dynamic_update_slice(x, update, starts, allow_negative_indices=False)


KERNELS = {
    "dynamic_slice": dynamic_slice,
    "dynamic_update_slice": dynamic_update_slice,
    "slice": static_slice,
}
