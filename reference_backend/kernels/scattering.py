"""Scatters. The work in place grows with the updates, and not with the operand."""

import math
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.scattering import window_sizes
from compute_api.shapes import Dims
from reference_backend.kernels.indexing import raw, window_starts, windows
from reference_backend.precision import narrow, wide
from reference_backend.regions import usual_op, vectorised

_UFUNCS: dict[str | None, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "bitwise_and": np.bitwise_and,
    "bitwise_or": np.bitwise_or,
    "bitwise_xor": np.bitwise_xor,
}

# Sorting out the elements that are hit costs about as much as widening this many for each update.
_SPARSE_FROM_RATIO = 32


def scatter(x: HostArray, indices: HostArray, updates: HostArray, **attributes: Any) -> HostArray:
    return scatter_in_place(x.copy(), indices, updates, **attributes)


def scatter_in_place(
    x: HostArray,
    indices: HostArray,
    updates: HostArray,
    *,
    offset_axes: Dims,
    collapsed_axes: Dims,
    indexed_axes: Dims,
    operand_batch_axes: Dims,
    index_batch_axes: Dims,
    mode: str | ca.BoundRegion,
    indices_are_sorted: bool,
) -> HostArray:
    x = np.asarray(x, order="C")
    dropped, moving = collapsed_axes + operand_batch_axes, indexed_axes + operand_batch_axes
    sizes = window_sizes(updates.shape, offset_axes, dropped)
    view = windows(x, sizes, moving, dropped)
    leading, window = indices.shape[:-1], view.shape[len(moving) :]
    starts = [
        np.broadcast_to(start, leading).reshape(-1)
        for start in window_starts(indices, index_batch_axes)
    ]
    updates = np.moveaxis(updates, offset_axes, range(len(leading), updates.ndim))
    starts, updates = _in_bounds(starts, updates.reshape(math.prod(leading), -1), view.shape)
    if mode == "set":
        rows = raw(updates).reshape(-1, *window)
        view[tuple(starts)] = rows if starts else rows[-1]
        return x
    targets = _flat_targets(starts, view, len(updates))
    name = mode if isinstance(mode, str) else usual_op(mode)
    if isinstance(mode, ca.BoundRegion) and name not in _UFUNCS:
        _apply_region(mode, x.reshape(-1), targets, updates.reshape(-1))
    else:
        _apply_ufunc(_UFUNCS[name], x.reshape(-1), targets, updates.reshape(-1))
    return x


def _in_bounds(
    starts: list[HostArray], rows: HostArray, counts: Dims
) -> tuple[list[HostArray], HostArray]:
    """The starts and rows of the windows whose start is below `counts` on every axis."""
    pairs = list(zip(starts, counts, strict=False))
    if not all(start.min() >= 0 and start.max() < count for start, count in pairs):
        inside = np.all([(start >= 0) & (start < count) for start, count in pairs], axis=0)
        starts, rows = [start[inside] for start in starts], rows[inside]
    return [start.astype(np.intp, copy=False) for start in starts], rows


def _flat_targets(starts: list[HostArray], view: HostArray, count: int) -> HostArray:
    """The row-major position in the operand of each element of `count` windows of `view`."""
    steps = [stride // view.itemsize for stride in view.strides]
    terms = [s if step == 1 else s * step for s, step in zip(starts, steps, strict=False)]
    targets = sum(terms[1:], terms[0]) if terms else np.zeros(count, np.intp)
    for size, step in zip(view.shape[len(starts) :], steps[len(starts) :], strict=True):
        if size > 1:
            targets = np.add.outer(targets, np.arange(size) * step).reshape(-1)
    return targets


def _apply_ufunc(ufunc: np.ufunc, x: HostArray, targets: HostArray, updates: HostArray) -> None:
    if x.dtype not in dtypes.INEXACT:
        ufunc.at(x, targets, updates)
    elif x.size < _SPARSE_FROM_RATIO * updates.size:
        _apply_wide(ufunc, x, targets, updates)
    else:
        hit, slots = np.unique(targets, return_inverse=True)
        _apply_wide(ufunc, values := x[hit], slots, updates)
        x[hit] = values


def _apply_wide(ufunc: np.ufunc, x: HostArray, targets: HostArray, updates: HostArray) -> None:
    total = wide(x)
    if ufunc in (np.minimum, np.maximum):  # NumPy leaves open which of two zeros wins.
        negative = np.signbit(total)
        either = np.logical_or if ufunc is np.minimum else np.logical_and
        either.at(negative, targets, np.signbit(updates))
        ufunc.at(total, targets, wide(updates))
        total[total == 0] = np.where(negative[total == 0], -0.0, 0.0)
    else:
        ufunc.at(total, targets, wide(updates))
    # A real NaN stays one in any case, and widening it would change its bits.
    np.copyto(x, narrow(total, x.dtype), where=x.dtype in dtypes.COMPLEX or x == x)


def _apply_region(
    region: ca.BoundRegion, x: HostArray, targets: HostArray, updates: HostArray
) -> None:
    """Each round applies one more update to every element that still has one."""
    combine, order = vectorised(region), np.argsort(targets, kind="stable")
    targets, updates = targets[order], updates[order]
    _, due, counts = np.unique(targets, return_index=True, return_counts=True)
    ends = due + counts
    while due.size:
        (x[targets[due]],) = combine(x[targets[due]], updates[due])
        more = due + 1 < ends
        due, ends = due[more] + 1, ends[more]


KERNELS = {"scatter": ca.Kernel(scatter, in_place=scatter_in_place)}
