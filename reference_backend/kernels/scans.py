"""Running totals."""

from collections.abc import Callable

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.precision import widened


def cumsum(x: HostArray, axis: int) -> HostArray:
    return x.cumsum(axis, dtype=x.dtype)


def cumprod(x: HostArray, axis: int) -> HostArray:
    return x.cumprod(axis, dtype=x.dtype)


def cummax(x: HostArray, axis: int) -> HostArray:
    peaks: HostArray = np.maximum.accumulate(x, axis)
    if x.dtype not in dtypes.FLOAT:
        return peaks
    negative = np.logical_and.accumulate(np.signbit(x), axis)  # NumPy takes either zero.
    return np.where(peaks == 0, np.where(negative, -0.0, 0.0), peaks)


def cummin(x: HostArray, axis: int) -> HostArray:
    return -cummax(-x, axis) if x.dtype in dtypes.FLOAT else np.minimum.accumulate(x, axis)


def _either_way(forward: Callable[[HostArray, int], HostArray]) -> Callable[..., HostArray]:
    def scan(x: HostArray, *, axis: int, reverse: bool) -> HostArray:
        return np.flip(forward(np.flip(x, axis), axis), axis) if reverse else forward(x, axis)

    return widened(scan)


KERNELS = {scan.__name__: _either_way(scan) for scan in (cummax, cummin, cumprod, cumsum)}
