"""Guards for a program that XLA partitions.

Between devices, its maximum and minimum keep whichever they meet first: of a number and a NaN, or
of two zeros.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Sharding

from compute_api import dtypes
from compute_api.kernels import KernelTable
from compute_api.shapes import Dims


def mesh_guards(whole: Sharding) -> KernelTable:
    """With the sharding `whole`, every device has all of an array."""
    return {
        "reduce_max": functools.partial(mend_extreme, 0.0),
        "reduce_min": functools.partial(mend_extreme, -0.0),
        "scatter": functools.partial(keep_updates_whole, whole),
    }


def mend_extreme(
    winning_zero: float, plain: Callable[..., Array], x: Array, *, axes: Dims
) -> Array:
    result = plain(x, axes=axes)
    if x.dtype not in dtypes.FLOAT:
        return result
    wins = lax.reduce_or(jnp.signbit(x) == np.signbit(winning_zero), axes)
    zeros = jnp.where(wins, winning_zero, -winning_zero).astype(x.dtype)
    total = lax.reduce_sum(lax.abs(x), axes)  # It is NaN only if an element is.
    return jnp.where(jnp.isnan(total), total, jnp.where(result == 0, zeros, result))


def keep_updates_whole(
    whole: Sharding, plain: Callable[..., Array], x: Array, *others: Array, **attributes: Any
) -> Array:
    if attributes["mode"] not in ("add", "mul"):
        others = lax.with_sharding_constraint(others, whole)
    return plain(x, *others, **attributes)
