"""Restores the NaN that a fused maximum loses."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.guards.options import YNN_IS_FAULTY

# XLA hands a reduction to YNN only from 4,096 elements.
_YNN_FROM_SIZE = 2048


def keep_nan(plain: Callable[..., Array], x: Array, *, axes: Dims) -> Array:
    result = plain(x, axes=axes)
    if not YNN_IS_FAULTY or x.dtype not in dtypes.FLOAT or x.size < _YNN_FROM_SIZE:
        return result
    # A sum of magnitudes is NaN only if one of them is, and is quicker than `any(isnan(x))`.
    return jnp.where(jnp.isnan(lax.reduce_sum(lax.abs(x), axes)), np.nan, result)


CPU_GUARDS = {"reduce_max": keep_nan}
