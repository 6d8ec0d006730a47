"""Reductions, scans, windows and sorts."""

import math
from typing import Any

import numpy as np

from benchmarks.mutants.arrays import bools, f32, f64, i32
from benchmarks.mutants.faults import Function, before, floats, only, replacing, when
from benchmarks.mutants.mutant import Mutant, attribute, edge, large, precision, ties
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def _single_reciprocal(right: Function, x: HostArray, *, axes: Dims) -> HostArray:
    return np.asarray(x.sum(axes) * float(np.float32(1 / math.prod(x.shape[i] for i in axes))))


def _rounded_rows(right: Function, x: HostArray, *, axes: Dims) -> HostArray:
    return np.asarray(right(right(x, axes=axes[-1:]), axes=axes[:-1]))


def _compensated(right: Function, x: HostArray, *, axis: int, reverse: bool) -> HostArray:
    infinite = np.isinf(x).astype(np.int64)
    spoilt = right(infinite, axis=axis, reverse=reverse) > infinite
    return np.where(spoilt, np.array(np.nan, x.dtype), right(x, axis=axis, reverse=reverse))


def _padded_with_infinity(right: Function, x: HostArray, *, axis: int, descending: bool) -> Any:
    size = x.shape[axis]
    extra = 0 if descending else (1 << (size - 1).bit_length()) - size
    filler = np.full((*x.shape[:axis], extra, *x.shape[axis + 1 :]), np.inf, x.dtype)
    padded = np.concatenate([x, filler], axis)
    return right(padded, axis=axis, descending=descending).take(range(size), axis)


def _nan_as_infinity(right: Function, x: HostArray, *, k: int, axis: int) -> Any:
    _, indices = right(replacing(np.isnan, np.inf)(x), k=k, axis=axis)
    return np.take_along_axis(x, indices, axis), indices


def _network(right: Function, *xs: HostArray, axis: int, **a: Any) -> Any:
    size = xs[0].shape[axis]
    order = [*range(0, size, 2), *range(1, size, 2)]
    return right(*[x.take(order, axis) for x in xs], axis=axis, **a)


def _blocks_by_or(right: Function, x: HostArray, *, axes: Dims) -> HostArray:
    blocks = np.split(x, range(1024, x.shape[axes[-1]], 1024), axes[-1])
    return np.asarray(np.bitwise_or.reduce([right(block, axes=axes) for block in blocks]))


def _no_low_padding(right: Function, *xs: HostArray, padding: Any, **a: Any) -> Any:
    (low, high), *rest = padding
    return right(*xs, padding=((0, low + high), *rest), **a)


MUTANTS: list[Mutant] = [
    precision(
        "reduce_mean",
        "float64 multiplies by a float32 reciprocal of the count",
        only("float64", _single_reciprocal),
        f64(1, 2, 4),
    ),
    precision(
        "reduce_prod",
        "the product of each row is stored in float16",
        only("float16", when(lambda x, axes: len(axes) > 1, _rounded_rows)),
        f32([1e-3, 1e-3], [200, 200]).astype(np.float16),
    ),
    edge(
        "cumsum",
        "compensated sums are NaN after an infinity",
        floats(_compensated),
        f32(1, np.inf, 1),
        axis=0,
    ),
    edge(
        "sort",
        "pads to a power of two with +inf, which pushes NaN out",
        floats(_padded_with_infinity),
        f32(np.nan, 2, 1),
    ),
    attribute(
        "select_and_scatter",
        "from rank 2, the first axis has all its padding at the high end",
        when(lambda x, *xs, **a: x.ndim > 1, _no_low_padding),
        f32([1], [2]),
        f32([10], [20]),
        call=lambda f, x, source: f.select_and_scatter(
            lambda f, a, b: a >= b,
            lambda f, a, b: a + b,
            x,
            source,
            0,
            window=[2, 1],
            padding=[(1, 0), (0, 0)],
        ),
    ),
    ties(
        "argmin",
        "NaN ties with -inf",
        floats(before(replacing(np.isnan, -np.inf))),
        f32(-np.inf, np.nan),
        axis=0,
    ),
    ties("top_k", "NaN ties with +inf", floats(_nan_as_infinity), f32(np.inf, np.nan), k=1),
    ties(
        "sort_by",
        "lines of up to four go through a network that is not stable",
        when(lambda x, *xs, axis, **a: x.size and x.shape[axis] <= 4, _network),
        i32(2, 1, 1),
        i32(0, 1, 2),
        call=lambda f, *xs: f.sort_by(lambda f, a, b, *_: a < b, *xs),
    ),
    large(
        "reduce_xor",
        "blocks of 1024 are merged by or",
        when(lambda x, axes: axes and x.shape[axes[-1]] > 1024, _blocks_by_or),
        bools(True, *[False] * 1023, True),
    ),
]
