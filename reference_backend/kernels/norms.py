"""Normalisation layers."""

import numpy as np

from compute_api.dtypes import HostArray
from reference_backend.precision import widened


def layer_norm(
    x: HostArray, scale: HostArray, offset: HostArray, *, axis: int, epsilon: float
) -> HostArray:
    x = np.moveaxis(x, axis, -1)
    centred = x - x.sum(-1, keepdims=True) / x.shape[-1]
    variance = np.square(centred).sum(-1, keepdims=True) / x.shape[-1]
    result: HostArray = centred / np.sqrt(variance + epsilon) * scale + offset
    return np.moveaxis(result, -1, axis)


KERNELS = {"layer_norm": widened(layer_norm)}
