"""Slices."""

from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def static_slice(x: HostArray, *, starts: Dims, stops: Dims, strides: Dims) -> HostArray:
    return x[tuple(map(slice, starts, stops, strides))]


KERNELS = {"slice": static_slice}
