"""Pools and their gradients."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.family import widen
from compute_api.ops.geometry import dilated
from compute_bridges.torch.lowerings.indexing import put_along
from compute_bridges.torch.lowerings.resampling import banded_products
from compute_bridges.torch.lowerings.table import Call, for_each_axis, lowers

Ints = Sequence[int]


class _Windows(NamedTuple):
    """Windows over the spatial axes. The high padding ends with the last, as `ceil_mode` needs."""

    window: list[int]
    strides: list[int]
    padding: list[tuple[int, int]]
    dilation: list[int]

    @property
    def for_pool(self) -> dict[str, Any]:
        layout = "NC" + "DHW"[-len(self.window) :]
        return {
            "window": self.window,
            "strides": self.strides,
            "padding": self.padding,
            "layout": layout,
        }

    @property
    def for_reduce_window(self) -> dict[str, Any]:
        return {
            "window": [1, 1, *self.window],
            "strides": [1, 1, *self.strides],
            "padding": [(0, 0), (0, 0), *self.padding],
            "window_dilation": [1, 1, *self.dilation],
        }


def _windows(
    x: Ints, y: Ints, rank: int, window: Ints, strides: Ints, padding: Ints, dilation: Ints = (1,)
) -> _Windows:
    steps = [for_each_axis(s, rank) for s in (window, strides or window, padding, dilation)]
    pairs = [
        (low, (count - 1) * stride + dilated(taps, gap) - size - low)
        for size, count, taps, stride, low, gap in zip(x[-rank:], y[-rank:], *steps, strict=True)
    ]
    return _Windows(steps[0], steps[1], pairs, steps[3])


def _rank(call: Call) -> int:
    return 3 if "3d" in call.op.name() else 2


def _batched(x: ca.Value, rank: int) -> ca.Value:
    return x if x.rank == rank + 2 else x[None]


@lowers("max_pool2d_with_indices max_pool3d_with_indices")
def _max_pool(call: Call, x: ca.Value, *geometry: Any) -> Any:
    f, rank = call.f, _rank(call)
    x, windows = _batched(x, rank), _windows(x.dims, call.out.dims, rank, *geometry[:4])
    values, places = _maxima(f, x, windows)
    return f.max_pool(x, **windows.for_pool) if max(windows.dilation) == 1 else values, places


def _maxima(f: ca.Function, x: ca.Value, windows: _Windows) -> Any:
    """Each window's last NaN, or else its first maximum, and the place of that in its plane."""

    def better(f: ca.Function, a: ca.Value, i: ca.Value, b: ca.Value, j: ca.Value) -> Any:
        later = (j >= 0) & ((b > a) | (b != b) | (i < 0))
        return f.where(later, b, a), f.where(later, j, i)

    planes = ca.Shape("int32", (*x.dims[:2], math.prod(x.dims[2:])))
    places = f.reshape(f.iota(shape=planes, axis=2), dims=x.dims)
    padding = (f.constant(ca.lowest(x.dtype), x.dtype), f.constant(-1))
    return f.reduce_window(better, (x, places), padding, **windows.for_reduce_window)


@lowers("compute::max_pool_backward")
def _max_pool_backward(call: Call, grad: ca.Value, x: ca.Value, rank: int, *geometry: Ints) -> Any:
    windows = _windows(x.dims, grad.dims, rank, *geometry)
    grad, x = _batched(grad, rank), _batched(x, rank)

    def by_places(f: ca.Function) -> Any:
        return _sent_back(f, grad, x, _maxima(f, x, windows)[1], rank)

    if max(windows.dilation) > 1:
        return by_places(call.f)
    # Ours would pick a window's first NaN.
    return call.f.cond(
        call.f.reduce_max(x != x),
        by_places,
        lambda f: f.max_pool_gradient(grad, x, **windows.for_pool),
    )


@lowers("adaptive_max_pool2d_backward adaptive_max_pool3d_backward")
def _adaptive_max_pool_backward(call: Call, grad: ca.Value, x: ca.Value, places: ca.Value) -> Any:
    return _sent_back(call.f, grad, x, places, _rank(call))


def _sent_back(f: ca.Function, grad: ca.Value, x: ca.Value, places: ca.Value, rank: int) -> Any:
    zeros, places, grad = (
        f.collapse(y, axes=range(-rank, 0)) for y in (f.zeros_like(x), places, grad)
    )
    return f.reshape(put_along(f, zeros, zeros.rank - 1, places, grad, "add"), dims=x.dims)


@lowers("avg_pool2d avg_pool3d")
def _avg_pool(
    call: Call,
    x: ca.Value,
    window: Ints,
    strides: Ints,
    padding: Ints,
    ceil_mode: bool,
    counts_padding: bool,
    divisor: int | None,
) -> ca.Value:
    f, rank = call.f, _rank(call)
    x, windows = _batched(x, rank), _windows(x.dims, call.out.dims, rank, window, strides, padding)
    if divisor or x.dtype not in dtypes.FLOAT:
        sums = _sums(f, widen(x), windows)
        counts = divisor or _counts(x.dims, sums.dims, windows, counts_padding)
        return f.div(sums, f.constant(counts, sums.dtype))
    if counts_padding and any(low for low, _ in windows.padding):
        # What `ceil_mode` adds beyond the padding is still not counted.
        x = f.pad(x, 0, padding=[(0, 0), (0, 0), *((low, low) for low, _ in windows.padding)])
        windows = windows._replace(padding=[(0, high - low) for low, high in windows.padding])
    return f.avg_pool(x, **windows.for_pool)


@lowers("avg_pool2d_backward avg_pool3d_backward")
def _avg_pool_backward(
    call: Call,
    grad: ca.Value,
    x: ca.Value,
    window: Ints,
    strides: Ints,
    padding: Ints,
    ceil_mode: bool,
    counts_padding: bool,
    divisor: int | None,
) -> ca.Value:
    f, rank = call.f, _rank(call)
    windows = _windows(x.dims, grad.dims, rank, window, strides, padding)
    grad, x = widen(_batched(grad, rank)), _batched(x, rank)
    counts = divisor or _counts(x.dims, grad.dims, windows, counts_padding)
    # Each share is put where its window starts, and each element then adds up those that reach it.
    spread = [
        (taps - 1 - low, taps - 1 - high, stride - 1)
        for taps, stride, (low, high), _ in zip(*windows, strict=True)
    ]
    shares = f.pad(grad / f.constant(counts, grad.dtype), 0, padding=[(0, 0), (0, 0), *spread])
    return _sums(f, shares, windows._replace(strides=[1] * rank, padding=[(0, 0)] * rank))


def _sums(f: ca.Function, x: ca.Value, windows: _Windows) -> ca.Value:
    sums: ca.Value = f.reduce_window(lambda f, a, b: a + b, x, 0, **windows.for_reduce_window)
    return sums


def _counts(x: Ints, y: Ints, windows: _Windows, counts_padding: bool) -> HostArray:
    """What the sum of each window is divided by."""
    counts = np.ones((), np.int64)
    for size, count, taps, stride, (low, _), _ in zip(x[2:], y[2:], *windows, strict=True):
        starts, margin = np.arange(count) * stride - low, low if counts_padding else 0
        inside = np.minimum(starts + taps, size + margin) - np.maximum(starts, -margin)
        counts = np.multiply.outer(counts, inside)
    return counts


def _adaptive_weights(size: int, count: int) -> HostArray:
    """For each of `count` windows, the weight of each of `size` elements in its mean."""
    windows, places = np.arange(count)[:, None], np.arange(size)
    inside = (places >= windows * size // count) & (places < -(-(windows + 1) * size // count))
    weights: HostArray = inside / inside.sum(1, keepdims=True)
    return weights


@lowers("_adaptive_avg_pool2d _adaptive_avg_pool3d")
def _adaptive_avg_pool(call: Call, x: ca.Value, counts: Ints) -> ca.Value:
    rank = _rank(call)
    pairs = list(zip(x.dims[-rank:], call.out.dims[-rank:], strict=True))
    if not any(size % count for size, count in pairs):
        window = [size // count for size, count in pairs]
        return _avg_pool(call, x, window, window, [0], False, False, None)
    return banded_products(call.f, widen(x), [_adaptive_weights(*pair) for pair in pairs])


@lowers("_adaptive_avg_pool2d_backward _adaptive_avg_pool3d_backward")
def _adaptive_avg_pool_backward(call: Call, grad: ca.Value, x: ca.Value) -> ca.Value:
    pairs = list(zip(x.dims, grad.dims, strict=True))[-_rank(call) :]
    return banded_products(call.f, widen(grad), [_adaptive_weights(*pair).T for pair in pairs])
