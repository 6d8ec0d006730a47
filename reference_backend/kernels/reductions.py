"""Reductions."""

import math

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims
from reference_backend.precision import widened


def reduce_sum(x: HostArray, *, axes: Dims) -> HostArray:
    return np.asarray(x.sum(axes, dtype=x.dtype))


def reduce_max(x: HostArray, *, axes: Dims) -> HostArray:
    peak = np.asarray(x.max(axes, initial=dtypes.lowest(x.dtype)))
    if x.dtype in dtypes.FLOAT and (peak == 0).any():  # NumPy takes whichever zero it meets.
        return np.where(peak == 0, np.where(np.signbit(x).all(axes), -0.0, 0.0), peak)
    return peak


def reduce_mean(x: HostArray, *, axes: Dims) -> HostArray:
    return np.asarray(x.sum(axes) / math.prod(x.shape[axis] for axis in axes))


KERNELS = {
    "reduce_max": widened(reduce_max),
    "reduce_mean": widened(reduce_mean),
    "reduce_sum": widened(reduce_sum),
}
