"""Constants and counting arrays."""

import jax.numpy as jnp
from jax import Array, lax

import compute_api as ca
from compute_api.dtypes import HostArray


def constant(*, value: HostArray) -> Array:
    return jnp.asarray(value)


def iota(*, shape: ca.Shape, axis: int) -> Array:
    return lax.broadcasted_iota(shape.dtype, shape.dims, axis)


KERNELS = {"constant": constant, "iota": iota}
