"""Sliding windows."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from types import EllipsisType

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.ops.geometry import Pairs, Windows, dilated, plain_windows
from compute_api.shapes import Dims
from reference_backend.kernels.joining import pad
from reference_backend.kernels.reductions import Reducer
from reference_backend.regions import Arrays, vectorised

Box = tuple[slice | EllipsisType, ...]


def fold_windows(
    fold: Callable[[Sequence[HostArray]], Sequence[HostArray]],
    arrays: Sequence[HostArray],
    fills: Sequence[HostArray],
    windows: Windows,
) -> Sequence[HostArray]:
    """Reduces each window, one axis after another, by a `fold` of the first axis."""
    dims = windows.output_dims(arrays[0].shape)
    if 0 in dims:
        return [np.empty(dims, x.dtype) for x in arrays]
    triples = tuple((*pair, 0) for pair in windows.padding)
    arrays = [pad(x, fill, padding=triples) for x, fill in zip(arrays, fills, strict=True)]
    for axis in reversed(range(len(dims))):  # From the last, which keeps row-major order.
        taps = [_taps_first(x, axis, windows) for x in arrays]
        arrays = fold(taps) if windows.window[axis] > 1 else [x[0] for x in taps]
    return arrays


def _taps_first(x: HostArray, axis: int, windows: Windows) -> HostArray:
    """A view of `x` whose first axis is the tap, and where `axis` counts windows."""
    dilation = windows.window_dilation[axis]
    raw = x.view(f"V{x.itemsize}")  # NumPy cannot restride every one of ml_dtypes' types.
    view = sliding_window_view(raw, dilated(windows.window[axis], dilation), axis).view(x.dtype)
    strided = view[(*[slice(None)] * axis, slice(None, None, windows.strides[axis]))]
    return np.moveaxis(strided[..., ::dilation], -1, 0)


def taps(dims: Dims, windows: Windows) -> Iterator[tuple[Box, Box]]:
    """For each tap in row-major order, the windows where it is not padding, and their elements."""
    along = []
    for size, count, extent, stride, (low, _) in zip(
        dims, windows.output_dims(dims), *windows[:3], strict=True
    ):
        boxes = []
        for offset in range(max(-low, (1 - count) * stride), min(extent - low, size)):
            first, stop = max(0, -(offset // stride)), min(count, -((offset - size) // stride))
            if first < stop:
                elements = slice(first * stride + offset, stop * stride + offset, stride)
                boxes.append((slice(first, stop), elements))
        along.append(boxes)
    for tap in itertools.product(*along):
        yield (*[box[0] for box in tap], ...), (*[box[1] for box in tap], ...)


def picks(x: HostArray, keeps: Callable[..., HostArray], windows: Windows) -> HostArray:
    """For each window, the number among `taps` of the one that it picks, or -1."""
    picked = np.full(windows.output_dims(x.shape), -1)
    best = np.zeros(picked.shape, x.dtype)
    for tap, (outputs, elements) in enumerate(taps(x.shape, windows)):
        taken = (picked[outputs] < 0) | ~keeps(best[outputs], x[elements])
        np.copyto(best[outputs], x[elements], where=taken)
        np.copyto(picked[outputs], tap, where=taken)
    return picked


def send(
    picked: HostArray,
    source: HostArray,
    totals: HostArray,
    combine: Callable[..., HostArray],
    windows: Windows,
) -> HostArray:
    """Combines each element of `source` into `totals`, at the place that its window `picked`."""
    # An element's later taps belong to earlier windows, so this goes in the order of `source`.
    for tap, (outputs, elements) in reversed(list(enumerate(taps(totals.shape, windows)))):
        sent, places = picked[outputs] == tap, totals[elements]
        places[sent] = combine(places[sent], source[outputs][sent])
    return totals


def reduce_window(
    *operands: HostArray,
    reducer: ca.BoundRegion,
    window: Dims,
    strides: Dims,
    padding: Pairs,
    window_dilation: Dims,
) -> Arrays:
    count, step = len(operands) // 2, Reducer(reducer)
    arrays, initials = step.widen(operands[:count]), step.widen(operands[count:])
    windows = plain_windows(window, strides, padding)._replace(window_dilation=window_dilation)
    return step.narrow(step.combine(initials, fold_windows(step.fold, arrays, initials, windows)))


def select_and_scatter(
    x: HostArray,
    source: HostArray,
    initial: HostArray,
    *,
    select: ca.BoundRegion,
    scatter: ca.BoundRegion,
    window: Dims,
    strides: Dims,
    padding: Pairs,
) -> Arrays:
    windows, keeps, step = (
        plain_windows(window, strides, padding),
        vectorised(select),
        Reducer(scatter),
    )
    picked = picks(x, lambda a, b: keeps(a, b)[0], windows)
    source, totals = step.widen([source, np.full(x.shape, initial)])
    return step.narrow(
        [send(picked, source, totals, lambda a, b: step.combine([a], [b])[0], windows)]
    )


KERNELS = {"reduce_window": reduce_window, "select_and_scatter": select_and_scatter}
