"""Comparisons and choices."""

from jax import lax

KERNELS = {
    "equal": lax.eq,
    "greater": lax.gt,
    "greater_equal": lax.ge,
    "less": lax.lt,
    "less_equal": lax.le,
    "not_equal": lax.ne,
    "where": lax.select,
}
