"""Rearranging axes."""

import numpy as np

from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def reshape(x: HostArray, *, dims: Dims) -> HostArray:
    return x.reshape(dims)


def transpose(x: HostArray, *, axes: Dims) -> HostArray:
    return x.transpose(axes)


def reverse(x: HostArray, *, axes: Dims) -> HostArray:
    return np.flip(x, axes)


KERNELS = {"reshape": reshape, "reverse": reverse, "transpose": transpose}
