"""Restores the NaNs and the signs of zero that XLA's maxima and minima lose."""

import functools
from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.guards.options import YNN_IS_FAULTY

# XLA hands a reduction to the YNN library only from 4,096 elements.
_YNN_FROM_SIZE = 2048


def mend_extreme(
    winning_zero: float, plain: Callable[..., Array], x: Array, *, axes: Dims
) -> Array:
    result = plain(x, axes=axes)
    if x.dtype not in dtypes.FLOAT or x.size < _YNN_FROM_SIZE or not axes:
        return result

    def with_signed_zeros(x: Array, result: Array) -> Array:
        wins = lax.reduce_or(jnp.signbit(x) == np.signbit(winning_zero), axes)
        zeros = jnp.where(wins, winning_zero, -winning_zero).astype(x.dtype)
        return jnp.where(result == 0, zeros, result)

    # YNN takes whichever zero it meets. The branch spares the second pass when no result is zero.
    mended: Array = lax.cond(jnp.any(result == 0), with_signed_zeros, lambda x, y: y, x, result)
    if not YNN_IS_FAULTY:
        return mended
    # A sum of magnitudes is NaN only if one of them is, and is quicker than `any(isnan(x))`.
    # It is also a NaN that LLVM cannot know: see `folding.py`.
    total = lax.reduce_sum(lax.abs(x), axes)
    return jnp.where(jnp.isnan(total), total, mended)


def first_nan(plain: Callable[..., Array], x: Array, *, axis: int) -> Array:
    # Of two NaNs, JAX's reducer keeps its first argument, and a GPU may pass them in either order.
    if x.dtype not in dtypes.FLOAT:
        return plain(x, axis=axis)
    is_nan = jnp.isnan(x)
    return jnp.where(is_nan.any(axis), lax.argmax(is_nan, axis, np.int32), plain(x, axis=axis))


CPU_GUARDS = {
    "reduce_max": functools.partial(mend_extreme, 0.0),
    "reduce_min": functools.partial(mend_extreme, -0.0),
}
CUDA_GUARDS = {"argmax": first_nan, "argmin": first_nan}
