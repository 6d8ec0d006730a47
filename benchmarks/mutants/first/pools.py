"""Pooling layers."""

import math
from typing import Any

import numpy as np

from benchmarks.mutants.arrays import (
    f16,
    f32,
    full,
    i8,
)
from benchmarks.mutants.faults import (
    Function,
    after,
    before,
    floats,
    only,
    replacing,
    when,
    zeros_apart,
    zeros_swapped,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    edge,
    one_dtype,
    precision,
    ties,
)
from compute_api.dtypes import HostArray
from compute_api.ops.geometry import Pairs
from reference_backend.precision import narrow, wide


def _counts_high_padding(right: Function, x: HostArray, *, padding: Pairs, **a: Any) -> Any:
    padded = np.pad(x, [(0, high) for _, high in padding])
    return right(padded, padding=tuple((low, 0) for low, _ in padding), **a)


def _zero_padding(right: Function, x: HostArray, *, padding: Pairs, **a: Any) -> Any:
    return right(np.pad(x, padding), padding=((0, 0),) * x.ndim, **a)


def _column_major(right: Function, grad: HostArray, x: HostArray, **a: Any) -> Any:
    return right(grad.T, x.T, **{name: value[::-1] for name, value in a.items()}).T


def _rounded_sum(right: Function, x: HostArray, **a: Any) -> Any:
    mean, count = right(wide(x), **a), math.prod(a["window"])
    return narrow(wide(narrow(mean * count, x.dtype)) / count, x.dtype)


def _line(x: HostArray) -> HostArray:
    return x.reshape(1, -1, 1)


MUTANTS: list[Mutant] = [
    ties("max_pool", "-0 beats +0", floats(zeros_swapped), _line(f32(0, -0.0)), window=2),
    one_dtype(
        "max_pool",
        "int8 is padded with zeros",
        only("int8", _zero_padding),
        _line(i8(-1, -2)),
        window=2,
        padding=[(1, 0)],
    ),
    edge(
        "max_pool",
        "starts from the lowest finite number",
        only("float32", after(lambda y: np.maximum(y, np.finfo(y.dtype).min))),
        _line(f32(-np.inf, -np.inf)),
        window=2,
    ),
    attribute(
        "avg_pool",
        "counts the padding at the high end if there is none at the low",
        floats(when(lambda x, **a: not any(low for low, _ in a["padding"]), _counts_high_padding)),
        _line(f32(1, 2)),
        window=2,
        padding=[(0, 1)],
        strides=1,
    ),
    precision(
        "avg_pool",
        "the sum is rounded to float16",
        only("float16", _rounded_sum),
        _line(f16(60000, 60000)),
        window=2,
    ),
    ties(
        "max_pool_gradient",
        "the first maximum in column-major order wins",
        _column_major,
        full(1, 1, 1, 1, 1),
        f32(0, 1, 1, 0).reshape(1, 2, 2, 1),
        window=2,
    ),
    ties(
        "max_pool_gradient",
        "+0 beats -0",
        before(zeros_apart, 1),
        _line(f32(1)),
        _line(f32(-0.0, 0)),
        window=2,
    ),
    edge(
        "max_pool_gradient",
        "a NaN gets no gradient",
        before(replacing(np.isnan, -np.inf), 1),
        _line(f32(1)),
        _line(f32(1, np.nan)),
        window=2,
    ),
]
