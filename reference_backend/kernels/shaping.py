"""Rearranging axes."""

import numpy as np

from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def reshape(x: HostArray, *, dims: Dims) -> HostArray:
    return x.reshape(dims)


def transpose(x: HostArray, *, axes: Dims) -> HostArray:
    return x.transpose(axes)


def broadcast_in_dim(x: HostArray, *, dims: Dims, axes: Dims) -> HostArray:
    sizes = dict(zip(axes, x.shape, strict=True))
    return np.broadcast_to(x.reshape([sizes.get(axis, 1) for axis in range(len(dims))]), dims)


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


def reverse(x: HostArray, *, axes: Dims) -> HostArray:
    return np.flip(x, axes)


KERNELS = {
    "broadcast_in_dim": broadcast_in_dim,
    "concatenate": concatenate,
    "pad": pad,
    "reshape": reshape,
    "reverse": reverse,
    "transpose": transpose,
}
