"""Concatenation and padding."""

import numpy as np

from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def concatenate(*parts: HostArray, axis: int) -> HostArray:
    return np.concatenate(parts, axis)


def pad(x: HostArray, fill: HostArray, *, padding: tuple[Dims, ...]) -> HostArray:
    dims, places = [], []
    for size, (low, high, interior) in zip(x.shape, padding, strict=True):
        span = size + interior * max(size - 1, 0)
        dims.append(low + span + high)
        places.append(slice(low, low + span, interior + 1))
    result = np.full(dims, fill)
    result[tuple(places)] = x
    return result


KERNELS = {"concatenate": concatenate, "pad": pad}
