"""Reductions."""

import math
from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import (
    bf16,
    bools,
    f16,
    f32,
    f64,
    full,
    i16,
    i32,
    ramp,
)
from benchmarks.mutants.faults import (
    HALF,
    LARGE,
    Function,
    after,
    before,
    big,
    floats,
    formula,
    long_axis,
    only,
    ragged_end,
    replacing,
    setting,
    via,
    when,
    zeros_apart,
    zeros_swapped,
)
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    edge,
    folded,
    large,
    one_dtype,
    precision,
    ties,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims
from reference_backend.precision import wide


def _count(x: HostArray, axes: Dims) -> int:
    return math.prod(x.shape[axis] for axis in axes)


def _without_tail(length: int, width: int, neutral: Function) -> Broken:
    def kernel(right: Function, x: HostArray, *, axes: Dims) -> Any:
        skipped = ragged_end(x, axes[-1], width)
        return right(np.where(skipped, np.array(neutral(x.dtype), x.dtype), x), axes=axes)

    return when(lambda x, axes: axes and x.shape[axes[-1]] >= length, kernel)


def _axis_by_axis(right: Function, x: HostArray, *, axes: Dims) -> Any:
    for axis in sorted(axes, reverse=True):
        x = right(x, axes=(axis,))
    return x


def _last(right: Function, x: HostArray, *, axis: int) -> Any:
    return x.shape[axis] - 1 - right(np.flip(x, axis), axis=axis)


def _last_nan(right: Function, x: HostArray, *, axis: int) -> Any:
    return np.where(np.isnan(x).any(axis), _last(right, x, axis=axis), right(x, axis=axis))


def _lowest_lane(right: Function, x: HostArray, *, axis: int) -> Any:
    order = np.argsort(np.arange(x.shape[axis]) % 8, kind="stable").astype(np.int32)
    return order[right(x.take(order, axis), axis=axis)]


def _initial_per_block(right: Function, *xs: HostArray, reducer: Function, axes: Dims) -> Any:
    initials = xs[len(xs) // 2 :]
    return right(*xs[: len(initials)], *reducer(*initials, *initials), reducer=reducer, axes=axes)


def _mean_by_blocks(x: HostArray, *, axes: Dims) -> Any:
    blocks = np.split(wide(x), range(1024, x.shape[axes[0]], 1024), axes[0])
    return np.mean([block.mean(axes) for block in blocks], axis=0)


def _first_positive(f: ca.Function, x: ca.Value) -> Any:
    return f.reduce(lambda f, a, b: f.where(a > 0, a, b), x, 0.0)


MUTANTS: list[Mutant] = [
    ties(
        "reduce",
        "several axes are read in column-major order",
        setting(axes=lambda axes: axes[::-1]),
        f32([0, 1], [2, 3]),
        call=_first_positive,
    ),
    large(
        "reduce",
        "each half of a large input starts from initial",
        big(_initial_per_block),
        full(1, LARGE, dtype="int32"),
        call=lambda f, x: f.reduce(lambda f, a, b: a + b, x, 5),
    ),
    precision(
        "reduce_sum",
        "rounds to 16 bits after each axis",
        only(HALF, _axis_by_axis),
        bf16([256, 1], [-256, 0]),
    ),
    large(
        "reduce_sum",
        "a long axis loses its tail",
        _without_tail(LARGE, 4, lambda dtype: 0),
        ramp(4099, dtype="int32"),
    ),
    one_dtype(
        "reduce_sum",
        "int16 saturates",
        only("int16", formula(lambda x, axes: np.clip(x.sum(axes), -32768, 32767))),
        i16(30000, 30000),
    ),
    edge(
        "reduce_prod",
        "stops at a zero",
        floats(
            lambda right, x, axes: np.where(
                (x == 0).any(axes) & np.isnan(x).any(axes),
                np.zeros((), x.dtype),
                right(x, axes=axes),
            )
        ),
        f32(0, np.nan),
    ),
    ties(
        "reduce_max",
        "-0 beats +0 over several axes",
        floats(when(lambda x, axes: len(axes) > 1, zeros_swapped)),
        f32([0, -0.0]),
    ),
    large(
        "reduce_max",
        "a large input drops NaN",
        floats(big(before(replacing(np.isnan, -np.inf)))),
        np.append(ramp(LARGE), f32(np.nan)),
    ),
    ties("reduce_min", "+0 beats -0 in float64", only("float64", zeros_swapped), f64(0, -0.0)),
    edge(
        "reduce_min",
        "with no element, the greatest finite float",
        when(
            lambda x, axes: x.dtype in dtypes.FLOAT and not x.size,
            after(lambda y: np.nextafter(y, np.zeros_like(y))),
        ),
        f32(),
    ),
    one_dtype(
        "reduce_mean",
        "a float16 sum overflows before the division",
        only(
            "float16", formula(lambda x, axes: via("float16")(wide(x).sum(axes)) / _count(x, axes))
        ),
        f16(60000, 60000),
    ),
    large(
        "reduce_mean",
        "averages the means of unequal blocks",
        when(lambda x, axes: axes and x.size and x.shape[axes[0]] > 1024, formula(_mean_by_blocks)),
        ramp(1030),
    ),
    edge(
        "reduce_and",
        "with no element, integers give 1",
        when(lambda x, axes: not x.size, after(np.ones_like)),
        i32(),
    ),
    large(
        "reduce_or",
        "a long axis loses its tail",
        _without_tail(256, 64, lambda dtype: 0),
        np.arange(259) == 258,
    ),
    folded(
        "reduce_xor",
        "booleans fold as exactly one",
        only("bool", formula(lambda x, axes: x.sum(axes) == 1)),
        bools(1, 1, 1),
    ),
    ties("argmax", "the last NaN wins", floats(_last_nan), f32(np.nan, np.nan), axis=0),
    ties(
        "argmax",
        "the lowest vector lane wins",
        long_axis(64, _lowest_lane),
        np.isin(np.arange(65), [1, 8]),
        axis=0,
    ),
    precision(
        "argmax",
        "int32 is compared as float32",
        only("int32", lambda right, x, axis: right(x.astype(np.float32), axis=axis)),
        i32(2**24, 2**24 + 1),
        axis=0,
    ),
    ties("argmin", "-0 beats +0", floats(before(zeros_apart)), f32(0, -0.0), axis=0),
    ties(
        "argmin",
        "the last wins on an inner axis",
        when(lambda x, axis: 0 < axis < x.ndim - 1, _last),
        full(1, 1, 2, 1),
        axis=1,
    ),
]
