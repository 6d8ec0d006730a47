"""Reductions, scans, sorts, windows and pools."""

import math
from typing import Any

import numpy as np

from benchmarks.mutants import faults
from benchmarks.mutants.arrays import f16, f32, full, i32, ramp, u32
from benchmarks.mutants.faults import HALF, Function, floats, long_axis, only, when
from benchmarks.mutants.mutant import attribute, edge, folded, large, one_dtype, precision, ties
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims
from reference_backend.precision import narrow, wide


def _carry_in_16_bits(right: Function, x: HostArray, *, axis: int, reverse: bool) -> HostArray:
    lines = np.moveaxis(np.flip(x, axis) if reverse else x, axis, 0)
    blocks: list[HostArray] = []
    for start in range(0, len(lines), 32):
        carry = wide(blocks[-1][-1:]) if blocks else 0
        blocks.append(narrow(wide(lines[start : start + 32]).cumsum(0) + carry, x.dtype))
    result = np.moveaxis(np.concatenate(blocks), 0, axis)
    return np.flip(result, axis) if reverse else result


def _lowest_lane_wins(right: Function, x: HostArray, *, axis: int) -> HostArray:
    order = np.argsort(np.arange(x.shape[axis]) % 8, kind="stable").astype(np.int32)
    return np.asarray(order[right(x.take(order, axis), axis=axis)])


def _cut_keeps_the_last(right: Function, x: HostArray, *, k: int, axis: int) -> Any:
    kept = np.sort(x.shape[axis] - 1 - right(np.flip(x, axis), k=k, axis=axis)[1], axis)
    values, places = right(np.take_along_axis(x, kept, axis), k=k, axis=axis)
    return values, np.take_along_axis(kept, places, axis)


def _nans_by_sign(right: Function, x: HostArray, *, axis: int, descending: bool) -> HostArray:
    first = np.argsort(np.isnan(x) & (np.signbit(x) == descending), axis, kind="stable")
    order = right(np.take_along_axis(x, first, axis), axis=axis, descending=descending)
    return np.take_along_axis(first, order, axis).astype(np.int32)


def _column_major(right: Function, grad: HostArray, x: HostArray, **a: Any) -> Any:
    return right(grad.T, x.T, **{name: value[::-1] for name, value in a.items()}).T


def _strided_lanes(right: Function, *xs: HostArray, axes: Dims, **a: Any) -> Any:
    if len(axes) == 1 and (size := xs[0].shape[axes[0]]) > 1024:
        order = np.argsort(np.arange(size) % 32, kind="stable")
        xs = tuple(x.take(order, axes[0]) if x.ndim else x for x in xs)
    return right(*xs, axes=axes, **a)


def _outer_taps_adjacent(right: Function, *xs: HostArray, **a: Any) -> Any:
    dims = right(*xs, **a)[0].shape
    gaps = [1] * (len(dims) - 2) + list(a["window_dilation"][-2:])
    results = right(*xs, **a | {"window_dilation": tuple(gaps)})
    return tuple(result[tuple(map(slice, dims))] for result in results)


def _count_saturates(right: Function, x: HostArray, **a: Any) -> HostArray:
    return narrow(right(wide(x), **a) * math.prod(a["window"]) / 255, x.dtype)


def _signed_minimum(right: Function, x: HostArray, **a: Any) -> HostArray:
    return np.asarray(right(x.view(np.int32), **a)).view(x.dtype)


MUTANTS = [
    precision(
        "cumsum",
        "each block of 32 starts from the last 16-bit result",
        only(HALF, _carry_in_16_bits),
        np.concatenate([f16(2048), full(2**-6, 511, dtype="float16")]),
        axis=0,
    ),
    edge(
        "max_pool",
        "the search starts from the lowest finite number, which beats -inf",
        only("float32", faults.after(faults.replacing(np.isneginf, np.finfo(np.float32).min))),
        full(-np.inf, 1, 1, 2),
        window=[2],
        layout="NCW",
    ),
    attribute(
        "reduce_window",
        "window_dilation reaches only the last two axes",
        faults.high_rank(3, _outer_taps_adjacent),
        ramp(4, 2, 2),
        call=lambda f, x: f.reduce_window(
            lambda f, a, b: a + b, x, 0, window=[2, 1, 1], window_dilation=[2, 1, 1]
        ),
    ),
    attribute(
        "cummin",
        "the kernel for a middle axis has no reverse",
        when(lambda x, axis, reverse: 0 < axis < x.ndim - 1, faults.setting(reverse=False)),
        ramp(2, 3, 2),
        axis=1,
        reverse=True,
    ),
    ties(
        "argmin",
        "of eight lanes the lowest wins a tie, whatever its position",
        long_axis(8, _lowest_lane_wins),
        f32(5, 5, 5, 1, 5, 5, 5, 5, 1, 5),
        axis=0,
    ),
    ties(
        "top_k",
        "of equal candidates for the last places, the later ones get in",
        long_axis(1, _cut_keeps_the_last),
        i32(5, 9, 5, 1),
        k=2,
    ),
    ties(
        "argsort",
        "NaNs come last, but are ordered among themselves by sign",
        floats(_nans_by_sign),
        f32(np.nan, 1, -np.nan),
    ),
    ties(
        "max_pool_gradient",
        "the first maximum is sought in column-major order",
        _column_major,
        full(1, 1, 1, 1, 1),
        f32(0, 7, 7, 0).reshape(1, 1, 2, 2),
        window=[2, 2],
        layout="NCHW",
    ),
    large(
        "reduce",
        "past 1024 elements, 32 strided lanes take the reducer to commute",
        _strided_lanes,
        ramp(1030),
        call=lambda f, x: f.reduce(lambda f, a, b: b, x, 0),
    ),
    large(
        "avg_pool",
        "the divisor of an unpadded window saturates at 255",
        when(
            lambda x, **a: math.prod(a["window"]) > 255 and not np.any(a["padding"]),
            _count_saturates,
        ),
        full(1, 1, 1, 16, 16),
        window=[16, 16],
        layout="NCHW",
    ),
    one_dtype(
        "reduce_min",
        "uint32 uses the signed instruction",
        only("uint32", _signed_minimum),
        u32(1, 2**31),
    ),
    folded(
        "reduce_mean",
        "the folder rounds a 16-bit sum before it divides",
        only(
            HALF,
            lambda right, x, axes: narrow(
                wide(narrow(wide(x).sum(axes), x.dtype)) / math.prod(x.shape[i] for i in axes),
                x.dtype,
            ),
        ),
        f16(40000, 40000),
    ),
]
