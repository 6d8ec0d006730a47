"""Repeating an array."""

import numpy as np

from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def broadcast_in_dim(x: HostArray, *, dims: Dims, axes: Dims) -> HostArray:
    sizes = dict(zip(axes, x.shape, strict=True))
    return np.broadcast_to(x.reshape([sizes.get(axis, 1) for axis in range(len(dims))]), dims)


KERNELS = {"broadcast_in_dim": broadcast_in_dim}
