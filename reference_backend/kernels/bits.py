"""Logic and shifts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray


def _shift(x: HostArray, count: HostArray, direction: Callable[..., Any], view: DType) -> HostArray:
    # NumPy shifts everything out when the count is the width or more.
    width = dtypes.bit_width(x.dtype)
    count = np.minimum(count.view(dtypes.unsigned_like(x.dtype)), width).astype(view)
    return np.asarray(direction(x.view(view), count)).view(x.dtype)


def shift_left(x: HostArray, y: HostArray) -> HostArray:
    return _shift(x, y, np.left_shift, dtypes.unsigned_like(x.dtype))


def shift_right_logical(x: HostArray, y: HostArray) -> HostArray:
    return _shift(x, y, np.right_shift, dtypes.unsigned_like(x.dtype))


def shift_right_arithmetic(x: HostArray, y: HostArray) -> HostArray:
    return _shift(x, y, np.right_shift, dtypes.signed_like(x.dtype))


def clz(x: HostArray) -> HostArray:
    width, bits = dtypes.bit_width(x.dtype), x.view(dtypes.unsigned_like(x.dtype))
    powers = np.array([1 << place for place in range(width)], bits.dtype)
    return np.asarray(width - np.searchsorted(powers, bits, side="right"), x.dtype)


def popcount(x: HostArray) -> HostArray:
    # NumPy counts the bits of a signed integer's magnitude.
    return np.asarray(np.bitwise_count(x.view(dtypes.unsigned_like(x.dtype))), x.dtype)


KERNELS = {
    "bitwise_and": np.bitwise_and,
    "bitwise_not": np.invert,
    "bitwise_or": np.bitwise_or,
    "bitwise_xor": np.bitwise_xor,
    "clz": clz,
    "popcount": popcount,
    "shift_left": shift_left,
    "shift_right_arithmetic": shift_right_arithmetic,
    "shift_right_logical": shift_right_logical,
}
