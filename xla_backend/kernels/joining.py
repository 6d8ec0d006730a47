"""Concatenation and padding."""

from jax import Array, lax


def concatenate(*parts: Array, axis: int) -> Array:
    return lax.concatenate(parts, axis)


def pad(x: Array, fill: Array, *, padding: tuple[tuple[int, int, int], ...]) -> Array:
    return lax.pad(x, fill, padding)


KERNELS = {"concatenate": concatenate, "pad": pad}
