"""Gives XLA indices that it cannot misread."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from compute_api import dtypes


def clamp_starts(plain: Callable[..., Array], x: Array, indices: Array, **attributes: Any) -> Array:
    # XLA works out bounds in the dtype of the indices, where they can wrap.
    last = [x.shape[axis] - attributes["slice_sizes"][axis] for axis in attributes["indexed_axes"]]
    whole = np.int32 if x.size < 2**31 else np.int64
    indices = indices.astype(whole) if indices.dtype.itemsize < 4 else indices
    limits = np.minimum(np.array(last, np.uint64), np.uint64(dtypes.highest(indices.dtype)))
    return plain(x, jnp.clip(indices, 0, limits.astype(indices.dtype)).astype(whole), **attributes)


GUARDS = {"gather": clamp_starts}
