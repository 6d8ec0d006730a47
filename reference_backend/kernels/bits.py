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


KERNELS = {
    "bitwise_and": np.bitwise_and,
    "bitwise_not": np.invert,
    "bitwise_or": np.bitwise_or,
    "bitwise_xor": np.bitwise_xor,
    "shift_left": shift_left,
    "shift_right_arithmetic": shift_right_arithmetic,
    "shift_right_logical": shift_right_logical,
}
