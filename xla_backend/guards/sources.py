"""Keeps constants and counts exact."""

from collections.abc import Callable

import numpy as np
from jax import Array, lax

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from xla_backend.guards.conversion import round_once
from xla_backend.kernels.conversion import convert
from xla_backend.versions import OLD_JAX

# Older versions make a signalling NaN quiet when they fold a whole kernel of these constants.
_QUIETED = (dtypes.float16, dtypes.float32) if OLD_JAX else ()


def keep_nan_bits(plain: Callable[..., Array], *, value: HostArray) -> Array:
    if value.dtype not in _QUIETED or not np.isnan(value).any():
        return plain(value=value)
    bits = lax.optimization_barrier(plain(value=value.view(dtypes.unsigned_like(value.dtype))))
    return lax.bitcast_convert_type(bits, value.dtype)


def exact_counts(plain: Callable[..., Array], *, shape: ca.Shape, axis: int) -> Array:
    if shape.dtype in dtypes.INTEGER and shape[axis] - 1 > dtypes.highest(shape.dtype):
        # XLA holds that an iota is never negative, even one that has wrapped.
        return plain(shape=shape.with_dtype("int64"), axis=axis).astype(shape.dtype)
    # XLA counts in float32, which is exact only this far.
    if shape.dtype != dtypes.bfloat16 or shape[axis] <= 2**24:
        return plain(shape=shape, axis=axis)
    return round_once(convert, plain(shape=shape.with_dtype("int64"), axis=axis), dtype=shape.dtype)


GUARDS = {"iota": exact_counts}
CPU_GUARDS = {"constant": keep_nan_bits}
