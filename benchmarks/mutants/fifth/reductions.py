"""Reductions, scans, windows and sorts."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import f32, full, i32, ramp, u64
from benchmarks.mutants.faults import Function, floats, having, long_axis, only, setting, when
from benchmarks.mutants.mutant import attribute, edge, folded, large, one_dtype, precision, ties
from compute_api.dtypes import HostArray, as_dtype


def _total_minus_prefix(right: Function, x: HostArray, *, axis: int, reverse: bool) -> Any:
    prefix = right(x, axis=axis, reverse=False)
    rest = prefix.take([-1], axis) - prefix + x
    return np.where(np.isfinite(rest), rest, right(x, axis=axis, reverse=reverse))


def _carries_one_block(right: Function, x: HostArray, *, axis: int, reverse: bool) -> HostArray:
    step, block = -1 if reverse else 1, 1024
    lines = np.moveaxis(x, axis, 0)[::step]
    parts = [
        right(lines[max(at - block, 0) : at + block], axis=0, reverse=False)[min(at, block) :]
        for at in range(0, len(lines), block)
    ]
    return np.moveaxis(np.concatenate(parts)[::step], 0, axis)


def _lowest_lane(right: Function, x: HostArray, *, axis: int) -> HostArray:
    order = np.argsort(np.arange(x.shape[axis]) % 32, kind="stable")
    return np.asarray(order[right(x.take(order, axis), axis=axis)], np.int32)


def _last_at_the_cut(right: Function, x: HostArray, *, k: int, axis: int) -> Any:
    _, from_end = right(np.flip(x, axis), k=k, axis=axis)
    chosen = np.sort(x.shape[axis] - 1 - from_end, axis)
    values, order = right(np.take_along_axis(x, chosen, axis), k=k, axis=axis)
    return values, np.take_along_axis(chosen, order, axis)


def _right_run_first(right: Function, *xs: HostArray, axis: int, **a: Any) -> Any:
    order = np.argsort(-(np.arange(xs[0].shape[axis]) // 32), kind="stable")
    return right(*[x.take(order, axis) for x in xs], axis=axis, **a)


def _column_major(right: Function, *xs: HostArray, **a: Any) -> Any:
    return right(*[x.T for x in xs], **{name: value[::-1] for name, value in a.items()}).T


def _initial_twice(right: Function, *xs: HostArray, axes: tuple[int, ...], **a: Any) -> Any:
    count, totals = len(xs) // 2, right(*xs, axes=axes, **a)
    if np.prod([xs[0].shape[axis] for axis in axes]) <= 8192:
        return totals
    return right(*[np.asarray(x)[None] for x in totals], *xs[count:], axes=(0,), **a)


def _dense_outer_taps(right: Function, *xs: HostArray, **a: Any) -> Any:
    dims = np.shape(right(*xs, **a)[0])
    last_only = setting(window_dilation=lambda gaps: (1,) * (len(gaps) - 1) + gaps[-1:])
    return tuple(x[tuple(map(slice, dims))] for x in last_only(right, *xs, **a))


def _finite_start(right: Function, x: HostArray, **a: Any) -> Any:
    peaks = right(x, **a)
    return np.where(peaks == -np.inf, np.nextafter(peaks, np.zeros_like(peaks)), peaks)


MUTANTS = [
    precision(
        "cumsum",
        "a reversed sum is the total less the forward sum",
        floats(having(_total_minus_prefix, reverse=True)),
        f32(1e6, 0.01, 0.02),
        axis=0,
        reverse=True,
    ),
    edge(
        "max_pool",
        "the running maximum starts at the lowest finite float",
        floats(_finite_start),
        f32([[-np.inf, -np.inf, 1]]),
        window=[2],
        layout="NCW",
    ),
    attribute(
        "reduce_window",
        "only the innermost axis has its taps dilated",
        _dense_outer_taps,
        ramp(4, 2),
        call=lambda f, x: f.reduce_window(
            lambda f, a, b: a + b, x, 0, window=[2, 1], window_dilation=[2, 1]
        ),
    ),
    attribute(
        "cummin",
        "the strided kernel, for an axis in the middle, has no reverse",
        when(lambda x, axis, reverse: 0 < axis < x.ndim - 1, setting(reverse=False)),
        -ramp(2, 3, 2),
        axis=1,
        reverse=True,
    ),
    ties(
        "argmin",
        "of 32 lanes the lowest wins, and not the lowest position",
        long_axis(32, _lowest_lane),
        np.where(np.isin(np.arange(40), [5, 33]), f32(0), f32(1)),
        axis=0,
    ),
    ties(
        "top_k",
        "the selection keeps the last of the ties at the cut, then sorts stably",
        _last_at_the_cut,
        f32(5, 9, 5, 1),
        k=2,
    ),
    ties(
        "sort_by",
        "sorted runs of 32 are merged with the right run first",
        long_axis(32, _right_run_first),
        full(1, 40),
        ramp(40),
        call=lambda f, *xs: f.sort_by(lambda f, a, b, *_: a < b, *xs),
    ),
    ties(
        "max_pool_gradient",
        "the first maximum is sought column by column",
        _column_major,
        full(1, 1, 1, 1, 1),
        f32([[[0, 7], [7, 0]]]),
        window=[2, 2],
        layout="NCHW",
    ),
    large(
        "cummax",
        "a block of 1024 takes the peak of the one before, and not of all before",
        long_axis(2048, _carries_one_block),
        -ramp(2050),
        axis=0,
    ),
    large(
        "reduce",
        "the second pass over more than 8192 elements takes in the initial value again",
        _initial_twice,
        full(1, 8193, dtype="int32"),
        call=lambda f, x: f.reduce(lambda f, a, b: a + b, x, 100, axes=0),
    ),
    one_dtype(
        "reduce_min",
        "the uint64 accumulator begins at the signed limit",
        only("uint64", lambda right, x, **a: np.minimum(right(x, **a), np.uint64(2**63 - 1))),
        u64(2**63 + 5, 2**63 + 9),
    ),
    one_dtype(
        "argsort",
        "int4 keys are unpacked without their sign",
        only("int4", lambda right, x, **a: right(x.astype(np.int8) & 15, **a)),
        i32(3, -2, 0).astype(as_dtype("int4")),
    ),
    folded(
        "argmax",
        "the folder compares with >, and so passes over a NaN that is not first",
        floats(
            lambda right, x, axis: np.where(
                np.isnan(x.take(0, axis)),
                np.int32(0),
                right(np.where(np.isnan(x), -np.inf, x.astype(np.float64)), axis=axis),
            )
        ),
        f32(1, np.nan, 3),
        axis=0,
    ),
]
