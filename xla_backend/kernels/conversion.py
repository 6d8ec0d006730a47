"""Conversions of values and of bits."""

from jax import Array, lax

from compute_api import dtypes
from compute_api.dtypes import DType


def convert(x: Array, *, dtype: DType) -> Array:
    if x.dtype in dtypes.COMPLEX and dtype not in dtypes.COMPLEX:
        x = x != 0 if dtype == dtypes.bool_ else lax.real(x)
    return lax.convert_element_type(x, dtype)


def bitcast(x: Array, *, dtype: DType) -> Array:
    return lax.bitcast_convert_type(x, dtype)


KERNELS = {"bitcast": bitcast, "convert": convert, "reduce_precision": lax.reduce_precision}
