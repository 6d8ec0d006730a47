"""Reductions, scans, windows and sorts."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import (
    bools,
    f16,
    f32,
    f64,
    full,
    i32,
    i64,
    ramp,
)
from benchmarks.mutants.faults import (
    HALF,
    Function,
    after,
    floats,
    formula,
    having,
    long_axis,
    only,
    setting,
    when,
    zeros_swapped,
)
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    attribute,
    folded,
    large,
    one_dtype,
    precision,
    ties,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def _initial_last(right: Function, *xs: HostArray, reducer: ca.BoundRegion, axes: Dims) -> Any:
    # The first element seeds the total, and `initial` is combined at the end.
    x, initial = xs
    line = np.append(x.reshape(-1), initial)
    return right(line[1:], line[0, ...], reducer=reducer, axes=(0,))


def _last_extreme(right: Function, x: HostArray, *, axis: int) -> Any:
    return x.shape[axis] - 1 - right(np.flip(x, axis), axis=axis)


def _later_block(right: Function, x: HostArray, *, axis: int) -> Any:
    blocks = np.split(np.arange(x.shape[axis]), range(256, x.shape[axis], 256))
    order = np.concatenate(blocks[::-1]).astype(np.int32)
    return order[right(x.take(order, axis), axis=axis)]


def _one_carry(right: Function, x: HostArray, *, axis: int, reverse: bool) -> Any:
    blocks = np.split(x, range(1024, x.shape[axis], 1024), axis)
    sums = [
        right(np.concatenate(blocks[max(i - 1, 0) : i + 1], axis), axis=axis, reverse=False)
        for i in range(len(blocks))
    ]
    return np.concatenate(
        [s.take(range(-b.shape[axis], 0), axis) for s, b in zip(sums, blocks, strict=True)], axis
    )


def _by_logs(right: Function, x: HostArray, *, axis: int, reverse: bool) -> Any:
    return np.exp(np.log(x).cumsum(axis))


def _nans_backwards(right: Function, x: HostArray, *, axis: int, descending: bool) -> Any:
    order = right(x, axis=axis, descending=descending)
    backwards = x.shape[axis] - 1 - right(np.flip(x, axis), axis=axis, descending=descending)
    return np.where(np.isnan(np.take_along_axis(x, order, axis)), backwards, order)


def _reordered(key: Function) -> Broken:
    """The right top `k`, stably sorted by `key(values, indices)` from the last to the first."""

    def kernel(right: Function, x: HostArray, *, k: int, axis: int) -> Any:
        results = right(x, k=k, axis=axis)
        order = np.lexsort(key(*results), axis)
        return tuple(np.take_along_axis(y, order, axis) for y in results)

    return when(lambda x, k, axis: x.size and k, kernel)


def _from_the_end(right: Function, *xs: HostArray, axis: int, **a: Any) -> Any:
    return right(*[np.flip(x, axis) for x in xs], axis=axis, **a)


def _mirrored(
    right: Function, x: HostArray, source: HostArray, initial: HostArray, **a: Any
) -> Any:
    (result,) = right(np.flip(x), np.flip(source), initial, **a)
    return (np.flip(result),)


def _tiles(
    x: HostArray, *xs: HostArray, window: Dims, strides: Dims, padding: Any, **a: Any
) -> bool:
    exact = all(size % extent == 0 for size, extent in zip(x.shape, window, strict=True))
    return bool(x.size and x.ndim and exact and window == strides and not np.any(padding))


MUTANTS: list[Mutant] = [
    ties(
        "reduce",
        "initial comes last in a reduction of everything",
        when(
            lambda *xs, axes, **a: len(xs) == 2 and xs[0].size and len(axes) == xs[0].ndim,
            _initial_last,
        ),
        i32(1, 2),
        call=lambda f, x: f.reduce(lambda f, a, b: b, x, 7),
    ),
    folded(
        "reduce_sum",
        "folds int64 in doubles",
        only("int64", formula(lambda x, axes: x.sum(axes, np.float64))),
        i64(2**60, 1),
    ),
    precision(
        "reduce_prod",
        "one axis of 16-bit floats is multiplied in 16 bits",
        only(
            HALF,
            when(
                lambda x, axes: len(axes) == 1,
                lambda right, x, axes: x.cumprod(axes[0], dtype=x.dtype).take(-1, axes[0]),
            ),
        ),
        f16(1e3, 1e3, 1e-3),
    ),
    one_dtype(
        "reduce_max",
        "int64 starts from the lowest int32",
        only("int64", after(lambda y: np.maximum(y, -(2**31)))),
        i64(-(2**40)),
    ),
    ties(
        "argmin",
        "the last wins among booleans",
        only("bool", _last_extreme),
        bools(False, False),
        axis=0,
    ),
    large(
        "argmax",
        "of two blocks of 256 that tie, the later wins",
        long_axis(256, _later_block),
        full(1, 300),
        axis=0,
    ),
    large(
        "cumsum",
        "a block of 1024 takes in only the one before it",
        having(long_axis(2048, _one_carry), reverse=False),
        full(1, 2050, dtype="int32"),
        axis=0,
    ),
    precision(
        "cumprod",
        "positive float64 is the exp of a sum of logs",
        only("float64", when(lambda x, reverse, **a: not reverse and (x > 0).all(), _by_logs)),
        f64(1e100, 3e100, 7e-200),
        axis=0,
    ),
    attribute(
        "cummin",
        "booleans ignore reverse",
        only("bool", setting(reverse=False)),
        bools(True, False),
        axis=0,
        reverse=True,
    ),
    ties(
        "argsort",
        "descending NaNs come in reverse",
        floats(having(_nans_backwards, descending=True)),
        f32(np.nan, np.nan),
        descending=True,
    ),
    ties(
        "sort",
        "descending leaves -0 before +0",
        floats(having(zeros_swapped, descending=True)),
        f32(0, -0.0),
        descending=True,
    ),
    ties(
        "top_k",
        "equal integers are listed from the last",
        only(dtypes.INTEGER, _reordered(lambda values, indices: (-indices, ~values))),
        i32(5, 5, 1),
        k=2,
    ),
    large(
        "top_k",
        "more than 64 results stay in their original order",
        when(lambda x, k, axis: k > 64, _reordered(lambda values, indices: (indices,))),
        ramp(70),
        k=65,
    ),
    ties(
        "sort_by",
        "ties come in reverse on any axis but the last",
        when(lambda x, *xs, axis, **a: axis < x.ndim - 1, _from_the_end),
        full(0, 2, 1),
        ramp(2, 1),
        call=lambda f, *xs: f.sort_by(lambda f, a, b, *_: a < b, *xs, axis=0),
    ),
    attribute(
        "reduce_window",
        "swaps low and high padding if the window is dilated",
        when(
            lambda *xs, window_dilation, **a: any(gap > 1 for gap in window_dilation),
            setting(padding=lambda pairs: tuple(pair[::-1] for pair in pairs)),
        ),
        ramp(4),
        call=lambda f, x: f.reduce_window(
            lambda f, a, b: a + b, x, 0, window=[2], window_dilation=[2], padding=[(1, 0)]
        ),
    ),
    ties(
        "select_and_scatter",
        "windows that tile the input are read backwards",
        when(_tiles, _mirrored),
        f32(1, 1),
        f32(5),
        call=lambda f, x, source: f.select_and_scatter(
            lambda f, a, b: a >= b, lambda f, a, b: a + b, x, source, 0, window=[2], strides=[2]
        ),
    ),
]
