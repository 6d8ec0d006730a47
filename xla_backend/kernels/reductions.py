"""Reductions."""

import jax.numpy as jnp
from jax import Array, lax

from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.precision import widened


def reduce_max(x: Array, *, axes: Dims) -> Array:
    return jnp.max(x, axes, initial=dtypes.lowest(x.dtype))


KERNELS = {"reduce_max": reduce_max, "reduce_sum": widened(lax.reduce_sum)}
