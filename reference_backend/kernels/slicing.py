"""Slices."""

from collections.abc import Sequence

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def static_slice(x: HostArray, *, starts: Dims, stops: Dims, strides: Dims) -> HostArray:
    return x[tuple(map(slice, starts, stops, strides))]


def dynamic_slice(x: HostArray, *starts: HostArray, sizes: Dims) -> HostArray:
    # A view would keep a later update of `x` from working in place.
    return x[_box(x, starts, sizes)].copy()


def update_slice(x: HostArray, update: HostArray, *starts: HostArray) -> HostArray:
    return update_slice_in_place(x.copy(), update, *starts)


def update_slice_in_place(x: HostArray, update: HostArray, *starts: HostArray) -> HostArray:
    x[_box(x, starts, update.shape)] = update
    return x


def _box(x: HostArray, starts: Sequence[HostArray], sizes: Dims) -> tuple[slice, ...]:
    box = []
    for start, size, whole in zip(starts, sizes, x.shape, strict=True):
        first = min(max(int(start), 0), whole - size)
        box.append(slice(first, first + size))
    return tuple(box)


KERNELS = {
    "dynamic_slice": dynamic_slice,
    "dynamic_update_slice": ca.Kernel(update_slice, in_place=update_slice_in_place),
    "slice": static_slice,
}
