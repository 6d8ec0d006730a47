"""Circular and hyperbolic functions."""

from jax import lax

KERNELS = {
    "cos": lax.cos,
    "sin": lax.sin,
    "tanh": lax.tanh,
}
