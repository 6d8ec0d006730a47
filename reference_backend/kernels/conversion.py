"""Conversions of values and of bits."""

import ml_dtypes
import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from reference_backend.precision import narrow, wide


def convert(x: HostArray, *, dtype: DType) -> HostArray:
    if x.dtype in dtypes.INT4:
        x = x.astype(np.int8)
    if dtype == dtypes.bool_:
        return np.asarray(wide(x) != 0)
    if x.dtype in dtypes.COMPLEX and dtype not in dtypes.COMPLEX:
        x = x.real
    if x.dtype in dtypes.ANY_FLOAT and dtype in dtypes.ANY_INTEGER:
        return _saturate(wide(x), dtype)
    return narrow(wide(x), dtype)


def _saturate(x: HostArray, dtype: DType) -> HostArray:
    low, high = dtypes.lowest(dtype), dtypes.highest(dtype)
    whole = np.int64 if low else np.uint64
    inside = np.where(x < high + 1, np.maximum(x, low), 0).astype(whole)
    return np.where(x >= high + 1, whole(high), inside).astype(dtype)


def bitcast(x: HostArray, *, dtype: DType) -> HostArray:
    old, new = dtypes.bit_width(x.dtype), dtypes.bit_width(dtype)
    if old == new:
        return x.view(dtype)
    dims = (*x.shape, old // new) if old > new else x.shape[:-1]
    octets: HostArray = np.ascontiguousarray(x).reshape(-1).view(np.uint8)
    if old == 4:
        octets = (octets[0::2] & 15) | (octets[1::2] << 4)
    if new == 4:
        octets = np.stack([octets & 15, octets >> 4], axis=-1)
    return octets.view(dtype).reshape(dims)


def reduce_precision(x: HostArray, *, exponent_bits: int, mantissa_bits: int) -> HostArray:
    own, exact = ml_dtypes.finfo(x.dtype), wide(x)
    exponent = np.maximum(np.frexp(exact)[1] - 1, own.minexp)
    units = np.ldexp(exact, mantissa_bits - exponent)
    whole = np.rint(units)
    if mantissa_bits == 0:  # The last bit is then the exponent's, which is stored with an odd bias.
        whole = np.where((np.abs(units) == 1.5) & (exponent % 2 == 1), np.trunc(units), whole)
    rounded = np.ldexp(whole, exponent - mantissa_bits)
    if exponent_bits < own.nexp:
        top, size = 2 ** (exponent_bits - 1), np.abs(rounded)
        size = np.select([size >= 2.0**top, size < 2.0 ** (2 - top)], [np.inf, 0], size)
        rounded = np.copysign(size, exact)
    return np.where(np.isnan(exact), x, narrow(rounded, x.dtype))


KERNELS = {"bitcast": bitcast, "convert": convert, "reduce_precision": reduce_precision}
