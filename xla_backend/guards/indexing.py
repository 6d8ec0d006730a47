"""Gives XLA indices that it cannot misread.

XLA works out bounds in the dtype of the indices, where they can wrap: `uint8` 130 reads element 0
of 260. It also forgets to clamp when it merges two slices.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from compute_api import dtypes
from xla_backend.guards.movement import move_bits


def clipped(indices: Array, least: int, most: int | Sequence[int], x: Array) -> Array:
    """`indices` into `x`, held between two limits, in a signed dtype with room to spare."""
    roomy = np.int32 if max([x.size, *x.shape]) < 2**30 else np.int64
    indices = indices.astype(roomy) if indices.dtype.itemsize < 4 else indices
    limits = np.minimum(np.array(most, np.uint64), np.uint64(dtypes.highest(indices.dtype)))
    least = max(least, int(dtypes.lowest(indices.dtype)))
    return jnp.clip(indices, least, limits.astype(indices.dtype)).astype(roomy)


def clamp_starts(plain: Callable[..., Array], x: Array, indices: Array, **attributes: Any) -> Array:
    last = [x.shape[axis] - attributes["slice_sizes"][axis] for axis in attributes["indexed_axes"]]
    return plain(x, clipped(indices, 0, last, x), **attributes)


GUARDS = {"gather": clamp_starts}
CPU_GUARDS = {"gather": move_bits}
