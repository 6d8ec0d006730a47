"""Normalisation layers."""

import numpy as np

from compute_api.dtypes import HostArray
from reference_backend.precision import widened


def layer_norm(
    x: HostArray, scale: HostArray, offset: HostArray, *, axis: int, epsilon: float
) -> HostArray:
    centred = x - x.sum(axis, keepdims=True) / x.shape[axis]
    return rms_norm(centred, scale, axis=axis, epsilon=epsilon) + along(offset, axis, x.ndim)


def rms_norm(x: HostArray, scale: HostArray, *, axis: int, epsilon: float) -> HostArray:
    mean_square = np.square(x).sum(axis, keepdims=True) / x.shape[axis]
    return np.asarray(x / np.sqrt(mean_square + epsilon) * along(scale, axis, x.ndim))


def along(vector: HostArray, axis: int, rank: int) -> HostArray:
    """`vector`, shaped to broadcast along `axis` of an array of `rank`."""
    return vector.reshape(vector.shape + (1,) * (rank - 1 - axis))


KERNELS = {"layer_norm": widened(layer_norm), "rms_norm": widened(rms_norm)}
