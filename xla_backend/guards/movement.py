"""Moves narrow floats as integers, so that every bit arrives.

XLA's CPU compiler runs many ops that only move `bfloat16` or 8-bit floats in a wider float. The way
back changes NaNs, and can flush subnormals. Which ops it does that to changes with each release.
"""

from collections.abc import Callable
from typing import Any

from jax import Array, lax

from compute_api import dtypes
from compute_api.dtypes import DType
from xla_backend.versions import OLD_JAX

# jax 0.12.2 moves `bfloat16` as it is, and a bitcast would only keep an update from being in place.
WIDENED_BY_XLA = dtypes.FLOAT8 | ({dtypes.bfloat16} if OLD_JAX else set())


def to_bits(x: Array) -> Array:
    """`x` as unsigned integers if XLA would widen it, or else as it is."""
    if x.dtype not in WIDENED_BY_XLA:
        return x
    bits = lax.bitcast_convert_type(x, dtypes.unsigned_like(x.dtype))
    return disguised(bits) if x.dtype == dtypes.bfloat16 else bits


def disguised(bits: Array) -> Array:
    """`bits`, changed by a zero that LLVM cannot see: the last bit of a product of two neighbours.

    It would cancel the bitcasts around them, and widen any `bfloat16` that it keeps in a register.
    """
    return bits ^ (bits * (bits + 1) & 1)


def from_bits(x: Array, dtype: DType) -> Array:
    """The inverse of `to_bits`, for an array that had `dtype`."""
    if x.dtype == dtype:
        return x
    if dtype == dtypes.bfloat16:
        # XLA would put a transpose after the bitcast. It drops the barrier before it fuses.
        x = lax.optimization_barrier(x)
    return lax.bitcast_convert_type(x, dtype)


def move_bits(plain: Callable[..., Array], *operands: Array, **attributes: Any) -> Array:
    """The guard of an op whose one result is made of elements of its float operands."""
    dtype = next((x.dtype for x in operands if x.dtype in WIDENED_BY_XLA), None)
    result = plain(*map(to_bits, operands), **attributes)
    return result if dtype is None else from_bits(result, dtype)


CPU_GUARDS = dict.fromkeys(
    ["broadcast_in_dim", "concatenate", "pad", "reverse", "transpose", "where"], move_bits
)
