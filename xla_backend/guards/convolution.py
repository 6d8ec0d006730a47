"""Gives each sum of a convolution all of its own terms, and none of any other's."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from compute_api import dtypes
from compute_api.ops.convolution import conv_axes
from compute_api.ops.geometry import Windows, dilated

Conv = Callable[..., Array]

# XLA's libraries take `float32` convolutions with up to this many spatial axes.
_LIBRARY_AXES = 3
# With few weights for each tap, XLA may prefer loops of its own.
_LIBRARY_FROM_WEIGHTS = 64


def keep_every_term(plain: Conv, x: Array, kernel: Array, **attributes: Any) -> Array:
    if x.dtype in dtypes.COMPLEX:
        return _by_parts(functools.partial(keep_every_term, plain), x, kernel, **attributes)
    result = plain(x, kernel, **attributes)
    if x.dtype in dtypes.INTEGER or _library_multiplies_zeros(x, kernel, attributes):
        return result
    # XLA's own loops skip padding and holes, and so lose the NaN of an infinite weight there.
    x_axes, kernel_axes, result_axes = conv_axes(attributes["layout"], x.ndim)
    windows = _windows(kernel, attributes)
    non_finite = ~jnp.isfinite(kernel.transpose(kernel_axes))
    for i, (_, stride, padding, spacing, gap) in enumerate(zip(*windows, strict=True), 2):
        if any(padding) or spacing > 1:
            taps = non_finite.any([axis for axis in range(1, x.ndim) if axis != i])
            starts = lax.iota(np.int64, result.shape[result_axes[i]]) * stride - padding[0]
            meets = _meets_zero(taps, starts, gap, x.shape[x_axes[i]], spacing)
            meets = lax.broadcast_in_dim(meets, result.shape, (result_axes[1], result_axes[i]))
            result = jnp.where(meets, np.nan, result)
    return result


def _windows(kernel: Array, attributes: dict[str, Any]) -> Windows:
    _, kernel_axes, _ = conv_axes(attributes["layout"], kernel.ndim)
    names = "strides", "padding", "input_dilation", "kernel_dilation"
    window = tuple(kernel.shape[axis] for axis in kernel_axes[2:])
    return Windows(window, *(attributes[name] for name in names))


def _by_parts(conv: Conv, x: Array, kernel: Array, **attributes: Any) -> Array:
    # JAX gets by with three real convolutions by first adding up the parts of each operand. That
    # overflows early, and rounds in the operands' dtype even if the result's is wider.
    attributes["result_dtype"] = dtypes.real_part(attributes["result_dtype"])
    conv = functools.partial(conv, **attributes)
    return lax.complex(
        conv(x.real, kernel.real) - conv(x.imag, kernel.imag),
        conv(x.real, kernel.imag) + conv(x.imag, kernel.real),
    )


def _library_multiplies_zeros(x: Array, kernel: Array, attributes: dict[str, Any]) -> bool:
    x_axes, _, _ = conv_axes(attributes["layout"], x.ndim)
    windows = _windows(kernel, attributes)
    spans = map(dilated, windows.window, windows.window_dilation)
    return (
        _sums_in_float32(attributes)
        and len(windows.window) <= _LIBRARY_AXES
        and kernel.size >= _LIBRARY_FROM_WEIGHTS * math.prod(windows.window)
        and set(windows.base_dilation) <= {1}
        # XLA swaps the operands if the kernel is the larger one.
        and all(span <= x.shape[axis] for span, axis in zip(spans, x_axes[2:], strict=True))
    )


def _sums_in_float32(attributes: dict[str, Any]) -> bool:
    return dtypes.accumulator(attributes["result_dtype"]) == dtypes.float32


def _meets_zero(taps: Array, starts: Array, gap: int, size: int, spacing: int) -> Array:
    """For each output channel and window, whether one of the channel's marked `taps` misses.

    The windows begin at `starts`, along an axis that has `size` elements `spacing` apart.
    """
    offsets = lax.iota(np.int64, taps.shape[1]) * gap
    first = jnp.where(taps, offsets, offsets[-1]).min(1, keepdims=True)
    last = jnp.where(taps, offsets, 0).max(1, keepdims=True)
    misses = (starts + first < 0) | (starts + last >= dilated(size, spacing))
    if spacing > 1:
        out_of_step = (taps & ((offsets - first) % spacing != 0)).any(1, keepdims=True)
        misses |= out_of_step | ((starts + first) % spacing != 0)
    return misses & taps.any(1, keepdims=True)


def avoid_faults_of_cpu(plain: Conv, x: Array, kernel: Array, **attributes: Any) -> Array:
    x_axes, _, _ = conv_axes(attributes["layout"], x.ndim)
    extents = _windows(kernel, attributes).padded_dims(tuple(x.shape[a] for a in x_axes[2:]))
    if max(extents, default=0) >= 2**31:  # Eigen works out positions in 32 bits.
        return _by_taps(x, kernel, **attributes)
    # The CPU compiler has only `float32` feature groups. It makes any others by multiplying with
    # zeros across groups, so that one group's NaN or infinity spoils them all.
    if attributes["batch_groups"] > 1:
        x, attributes = _as_feature_groups(x, attributes)
    if attributes["feature_groups"] > 1 and not _sums_in_float32(attributes):
        return _by_taps(x, kernel, **attributes)
    return plain(x, kernel, **attributes)


def avoid_gaps_of_cudnn(plain: Conv, x: Array, kernel: Array, **attributes: Any) -> Array:
    # cuDNN has few integer convolutions, with wrong values in groups, and few spatial ranks.
    if x.dtype in dtypes.INTEGER or not 1 <= x.ndim - 2 <= _LIBRARY_AXES:
        return _by_taps(x, kernel, **attributes)
    return plain(x, kernel, **attributes)


def _as_feature_groups(x: Array, attributes: dict[str, Any]) -> tuple[Array, dict[str, Any]]:
    """The same convolution, with any batch groups laid side by side along the channels."""
    groups, (x_axes, _, _) = attributes["batch_groups"], conv_axes(attributes["layout"], x.ndim)
    batch, channels, *sizes = (x.shape[axis] for axis in x_axes)
    split = x.transpose(x_axes).reshape(groups, batch // groups, channels, *sizes)
    joined = split.swapaxes(0, 1).reshape(batch // groups, groups * channels, *sizes)
    regrouped = {"batch_groups": 1, "feature_groups": groups * attributes["feature_groups"]}
    return joined.transpose(np.argsort(x_axes)), attributes | regrouped


def _by_taps(x: Array, kernel: Array, **attributes: Any) -> Array:
    """A convolution without XLA's own: a loop with one dot for each tap of the kernel."""
    x, attributes = _as_feature_groups(x, attributes)
    x_axes, kernel_axes, result_axes = conv_axes(attributes["layout"], x.ndim)
    windows, groups = _windows(kernel, attributes), attributes["feature_groups"]
    dtype = dtypes.accumulator(attributes["result_dtype"])
    x, kernel = x.transpose(x_axes).astype(dtype), kernel.transpose(kernel_axes).astype(dtype)
    counts = windows.output_dims(x.shape[2:])
    x = x.reshape(len(x), groups, -1, *x.shape[2:])
    weights = kernel.reshape(groups, len(kernel) // groups, kernel.shape[1], -1)

    def add_tap(tap: Array, total: Array) -> Array:
        pixels, places = x, jnp.unravel_index(tap, windows.window)
        along = zip(places, counts, *windows, strict=True)
        for axis, (place, count, _, stride, (low, _), spacing, gap) in enumerate(along, 3):
            index, past = divmod(lax.iota(np.int64, count) * stride + place * gap - low, spacing)
            index = jnp.where((past == 0) & (index >= 0), index, x.shape[axis])
            pixels = jnp.take(pixels, index, axis, mode="fill", fill_value=0)
        axes, precision = (([2], [2]), ([0], [1])), lax.Precision(attributes["precision"])
        return total + lax.dot_general(weights[..., tap], pixels, axes, precision)

    zeros = jnp.zeros((*weights.shape[:2], len(x), *counts), dtype)
    total: Array = lax.fori_loop(np.int64(0), weights.shape[-1], add_tap, zeros)
    total = total.reshape(len(kernel), len(x), *counts).swapaxes(0, 1)
    return total.transpose(np.argsort(result_axes)).astype(attributes["result_dtype"])


GUARDS = {"conv_general": keep_every_term}
CPU_GUARDS = {"conv_general": avoid_faults_of_cpu}
CUDA_GUARDS = {"conv_general": avoid_gaps_of_cudnn}
