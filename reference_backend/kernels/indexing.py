"""Gathers."""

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
    leading, dropped = indices.shape[:-1], collapsed_axes + operand_batch_axes
    dims = (*leading, *[size for axis, size in enumerate(slice_sizes) if axis not in dropped])
    if 0 in dims:
        slices = np.empty(dims, x.dtype)
    else:
        view = windows(x, slice_sizes, indexed_axes + operand_batch_axes, dropped)
        starts = window_starts(indices, index_batch_axes)
        if len(starts) == 1 and view.flags.c_contiguous:  # Whole rows, which `take` is quicker at.
            (start,) = starts
            start = start if np.can_cast(start.dtype, np.intp) else _clamped(start, len(view))
            slices = np.take(view, start, axis=0, mode="clip")
        else:
            slices = view[tuple(map(_clamped, starts, view.shape))]
        slices = np.asarray(slices).view(x.dtype)
        slices = slices if slices.shape == dims else np.broadcast_to(slices, dims)
    return np.moveaxis(slices, range(len(leading), len(dims)), offset_axes)


def windows(x: HostArray, sizes: Dims, moving_axes: Dims, dropped_axes: Dims) -> HostArray:
    """A view of the `raw` windows of `x`: an axis for each entry of a start, then a window's."""
    kept = [axis for axis in range(x.ndim) if axis not in dropped_axes]
    dims = [x.shape[axis] - sizes[axis] + 1 for axis in moving_axes] + [sizes[a] for a in kept]
    strides = [x.strides[axis] for axis in (*moving_axes, *kept)]
    return np.lib.stride_tricks.as_strided(raw(x), dims, strides)


def raw(x: HostArray) -> HostArray:
    """A view of `x` in a dtype of NumPy's own, which its stride tricks need."""
    return x if x.dtype in dtypes.COMPLEX else x.view(dtypes.unsigned_like(x.dtype))


def window_starts(indices: HostArray, index_batch_axes: Dims) -> list[HostArray]:
    """Where the windows start on each indexed axis, then on each batch axis. They broadcast."""
    exact = indices.astype(np.int8) if indices.dtype in dtypes.INT4 else indices
    leading = indices.shape[:-1]
    entries = [exact[..., entry] for entry in range(indices.shape[-1])]
    positions = np.indices(leading, sparse=True) if index_batch_axes else ()
    return entries + [positions[axis] for axis in index_batch_axes]


def _clamped(start: HostArray, count: int) -> HostArray:
    return np.asarray(np.clip(start, 0, min(count - 1, dtypes.highest(start.dtype))), np.intp)


KERNELS = {"gather": gather}
