"""Sorts."""

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.regions import vectorised


def argsort(x: HostArray, *, axis: int, descending: bool) -> HostArray:
    keys = ~_keys(x) if descending else _keys(x)
    return np.argsort(keys, axis=axis, kind="stable").astype(np.int32)


def sort(x: HostArray, *, axis: int, descending: bool) -> HostArray:
    return np.take_along_axis(x, argsort(x, axis=axis, descending=descending), axis)


def top_k(x: HostArray, *, k: int, axis: int) -> tuple[HostArray, HostArray]:
    indices = argsort(x, axis=axis, descending=True)[(slice(None),) * axis + (slice(k),)]
    return np.take_along_axis(x, indices, axis), indices


def _keys(x: HostArray) -> HostArray:
    """Integers or booleans that are ordered as `x` is to be."""
    if x.dtype not in dtypes.ANY_FLOAT:
        return x.astype(np.int8) if x.dtype in dtypes.INT4 else x
    bits = x.view(dtypes.signed_like(x.dtype))
    most = np.iinfo(bits.dtype).max
    return np.where(np.isnan(x), most, np.where(bits < 0, -1 - (bits & most), bits))


def sort_by(*operands: HostArray, comparator: ca.BoundRegion, axis: int) -> tuple[HostArray, ...]:
    """Batcher's merge exchange (Knuth's algorithm 5.2.2M), on the original positions."""
    lines = [np.moveaxis(x, axis, -1) for x in operands]
    size, precedes = lines[0].shape[-1], vectorised(comparator)
    places = np.arange(size)
    order = np.broadcast_to(places, lines[0].shape).copy()
    powers = [1 << bit for bit in reversed(range(max(size - 1, 0).bit_length()))]
    for p in powers if order.size else ():
        for distance, parity in [(p, 0), *[(q - p, p) for q in powers if q > p]]:
            low = places[(places & p == parity) & (places + distance < size)]
            first, second = order[..., low], order[..., low + distance]
            # Asking only whether the later one must come first keeps ties in their order.
            earlier, later = np.minimum(first, second), np.maximum(first, second)
            pairs = [np.take_along_axis(x, at, -1) for x in lines for at in (later, earlier)]
            (inverted,) = precedes(*pairs)
            order[..., low] = np.where(inverted, later, earlier)
            order[..., low + distance] = np.where(inverted, earlier, later)
    return tuple(np.moveaxis(np.take_along_axis(x, order, -1), -1, axis) for x in lines)


KERNELS = {"argsort": argsort, "sort": sort, "sort_by": sort_by, "top_k": top_k}
