"""Convolution: the windows are copied into the rows of a matrix, which multiplies the kernel."""

import math

import numpy as np

from compute_api.dtypes import DType, HostArray
from compute_api.ops.convolution import conv_axes
from compute_api.ops.geometry import Pairs, Windows
from compute_api.shapes import Dims
from reference_backend.kernels.linear import as_factor
from reference_backend.precision import narrow

# The windows hold each input many times over, so only this many elements are copied at a time.
_ELEMENTS_AT_A_TIME = 1 << 21


def conv_general(
    x: HostArray,
    kernel: HostArray,
    *,
    layout: tuple[str, str, str],
    strides: Dims,
    padding: Pairs,
    input_dilation: Dims,
    kernel_dilation: Dims,
    feature_groups: int,
    batch_groups: int,
    precision: str,
    result_dtype: DType,
) -> HostArray:
    x_axes, kernel_axes, result_axes = conv_axes(layout, x.ndim)
    x, kernel = x.transpose(x_axes), kernel.transpose(kernel_axes)
    windows = Windows(kernel.shape[2:], strides, padding, input_dilation, kernel_dilation)
    groups, outputs = feature_groups * batch_groups, len(kernel)
    weights = as_factor(np.moveaxis(kernel, 1, -1), result_dtype)
    weights = weights.reshape(groups, outputs // groups, -1).mT
    pixels = _pixels(x, feature_groups, batch_groups, weights.dtype)
    batch, depth = pixels.shape[1], weights.shape[1]

    counts = windows.output_dims(x.shape[2:])
    total = math.prod(counts)
    result = np.empty((batch, total, groups, outputs // groups), result_dtype)
    step = max(_ELEMENTS_AT_A_TIME // (groups * batch * depth), 1)
    for start in range(0, total, step):
        places = _places(np.arange(start, min(start + step, total)), x.shape[2:], windows)
        rows = pixels.take(places, axis=2).reshape(groups, -1, depth)
        sums = narrow(rows @ weights, result_dtype).reshape(groups, batch, len(places), -1)
        result[:, start : start + step] = np.moveaxis(sums, 0, 2)
    channels_second = np.moveaxis(result.reshape(batch, *counts, outputs), -1, 1)
    return channels_second.transpose(np.argsort(result_axes))


def _pixels(x: HostArray, feature_groups: int, batch_groups: int, dtype: DType) -> HostArray:
    """`x` as (group, batch, pixel, channel), with a last pixel of zeros to stand for padding."""
    batch, channels = x.shape[0] // batch_groups, x.shape[1] // feature_groups
    split = x.reshape(batch_groups, batch, feature_groups, channels, -1).transpose(0, 2, 1, 4, 3)
    pixels = np.empty((*split.shape[:3], split.shape[3] + 1, channels), dtype)
    pixels[..., :-1, :], pixels[..., -1, :] = split, 0
    return pixels.reshape(-1, *pixels.shape[2:])


def _places(numbers: HostArray, dims: Dims, windows: Windows) -> HostArray:
    """The pixel under each tap of the windows with these row-major `numbers`, or -1 for a zero."""
    places, inside = np.zeros((len(numbers), 1), np.intp), np.ones((len(numbers), 1), bool)
    positions = np.unravel_index(numbers, windows.output_dims(dims)) if dims else ()
    for position, size, taps, stride, (low, _), spacing, gap in zip(
        positions, dims, *windows, strict=True
    ):
        index, past = np.divmod(position[:, None] * stride + np.arange(taps) * gap - low, spacing)
        hits = (past == 0) & (index >= 0) & (index < size)
        places = (places[:, :, None] * size + index[:, None]).reshape(len(numbers), -1)
        inside = (inside[:, :, None] & hits[:, None]).reshape(places.shape)
    return np.where(inside, places, -1)


KERNELS = {"conv_general": conv_general}
