"""Guards for a program that XLA partitions.

Between devices, its maximum and minimum keep whichever they meet first: of a number and a NaN, or
of two zeros.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Sharding

from compute_api import dtypes
from compute_api.kernels import KernelTable
from compute_api.shapes import Dims
from xla_backend.versions import OLD_JAX

_PADDERS = ("conv_general", "cummax", "cummin", "cumprod", "cumsum", "pad")
_LOGICAL = ("reduce_and", "reduce_or", "reduce_xor")


def mesh_guards(whole: Sharding) -> KernelTable:
    """With the sharding `whole`, every device has all of an array."""
    apart = functools.partial(keep_paddings_apart, itertools.count())
    return {
        **dict.fromkeys(_PADDERS if OLD_JAX else (), apart),
        **dict.fromkeys(_LOGICAL, functools.partial(reduce_whole, whole)),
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


def keep_paddings_apart(
    count: Iterator[int], plain: Callable[..., Array], x: Array, *others: Array, **attributes: Any
) -> Array:
    # Older versions pad a split array once for all who pad it, with the first one's value.
    x, _ = lax.optimization_barrier((x, np.int32(next(count))))
    return plain(x, *others, **attributes)


def reduce_whole(whole: Sharding, plain: Callable[..., Array], x: Array, *, axes: Dims) -> Array:
    # Between devices there is no exclusive or, and no logic on integers.
    return plain(lax.with_sharding_constraint(x, whole), axes=axes)


def keep_updates_whole(
    whole: Sharding, plain: Callable[..., Array], x: Array, *others: Array, **attributes: Any
) -> Array:
    if attributes["mode"] not in ("add", "mul"):
        others = lax.with_sharding_constraint(others, whole)
    return plain(x, *others, **attributes)
