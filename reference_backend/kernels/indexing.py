"""Gathers and scatters."""

from typing import Any

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def gather(
    x: HostArray,
    indices: HostArray,
    *,
    offset_axes: Dims,
    collapsed_axes: Dims,
    indexed_axes: Dims,
    slice_sizes: Dims,
    operand_batch_axes: Dims,
    index_batch_axes: Dims,
    indices_are_sorted: bool,
) -> HostArray:
    leading = indices.shape[:-1]
    kept = [s for a, s in enumerate(slice_sizes) if a not in collapsed_axes + operand_batch_axes]
    if 0 in (*leading, *kept):
        slices = np.empty((*leading, *kept), x.dtype)
    else:
        starts: list[Any] = [np.broadcast_to(0, leading)] * x.ndim
        exact = indices.astype(np.int8) if indices.dtype in dtypes.INT4 else indices
        for entry, axis in enumerate(indexed_axes):
            last = min(x.shape[axis] - slice_sizes[axis], dtypes.highest(exact.dtype))
            starts[axis] = np.clip(exact[..., entry], 0, last).astype(np.intp)
        positions = np.indices(leading, sparse=True)
        for axis, index_axis in zip(operand_batch_axes, index_batch_axes, strict=True):
            starts[axis] = positions[index_axis]
        windows = np.lib.stride_tricks.sliding_window_view(x, slice_sizes)
        slices = np.broadcast_to(windows[tuple(starts)], leading + slice_sizes).reshape(
            (*leading, *kept)
        )
    return np.moveaxis(slices, range(len(leading), slices.ndim), offset_axes)


KERNELS = {"gather": gather}
