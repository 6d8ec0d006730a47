"""Conversions of values and of bits."""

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


KERNELS = {"bitcast": bitcast, "convert": convert}
