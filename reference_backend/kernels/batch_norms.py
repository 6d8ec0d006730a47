"""Batch normalisation."""

import math

import numpy as np

from compute_api.dtypes import HostArray
from reference_backend.precision import narrow, wide


def batch_norm_inference(
    x: HostArray, *vectors: HostArray, epsilon: float, feature_axis: int
) -> HostArray:
    scale, offset, mean, variance = (wide(vector)[:, None] for vector in vectors)
    y = (as_rows(x, feature_axis) - mean) / np.sqrt(variance + epsilon) * scale + offset
    return narrow(from_rows(y, x, feature_axis), x.dtype)


def batch_norm_training(
    x: HostArray, scale: HostArray, offset: HostArray, *, epsilon: float, feature_axis: int
) -> tuple[HostArray, ...]:
    rows = as_rows(x, feature_axis)
    mean = rows.sum(1) / rows.shape[1]
    variance = np.square(rows - mean[:, None]).sum(1) / rows.shape[1]
    y = batch_norm_inference(
        x, scale, offset, mean, variance, epsilon=epsilon, feature_axis=feature_axis
    )
    return y, narrow(mean, scale.dtype), narrow(variance, scale.dtype)


def batch_norm_gradient(
    grad: HostArray, x: HostArray, *vectors: HostArray, epsilon: float, feature_axis: int
) -> tuple[HostArray, ...]:
    scale, mean, variance = (wide(vector)[:, None] for vector in vectors)
    grads, deviation = as_rows(grad, feature_axis), np.sqrt(variance + epsilon)
    standard, count = (as_rows(x, feature_axis) - mean) / deviation, grads.shape[1]
    doffset, dscale = grads.sum(1, keepdims=True), (grads * standard).sum(1, keepdims=True)
    dx = scale / deviation * (grads - doffset / count - standard * dscale / count)
    sums = (narrow(total[:, 0], vectors[0].dtype) for total in (dscale, doffset))
    return narrow(from_rows(dx, x, feature_axis), x.dtype), *sums


def as_rows(x: HostArray, feature_axis: int) -> HostArray:
    """`x` in `float64`, with a row for each feature. NumPy sums such rows pairwise."""
    x = np.moveaxis(x, feature_axis, 0)
    return np.ascontiguousarray(wide(x)).reshape(len(x), math.prod(x.shape[1:]))


def from_rows(rows: HostArray, x: HostArray, feature_axis: int) -> HostArray:
    """`rows` in the layout of `x`."""
    return np.moveaxis(rows.reshape(np.moveaxis(x, feature_axis, 0).shape), 0, feature_axis)


KERNELS = {
    "batch_norm_gradient": batch_norm_gradient,
    "batch_norm_inference": batch_norm_inference,
    "batch_norm_training": batch_norm_training,
}
