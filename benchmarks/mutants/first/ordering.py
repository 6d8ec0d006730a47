"""Sorts."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import bf16, f32, f64, full, i8, i32, ramp
from benchmarks.mutants.faults import (
    LARGE,
    Function,
    after,
    before,
    floats,
    having,
    long_axis,
    only,
    plus_zero,
    ragged_end,
    replacing,
    restarting,
    via,
    when,
)
from benchmarks.mutants.mutant import Broken, Mutant, attribute, large, one_dtype, precision, ties
from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.kernels.ordering import argsort
from reference_backend.precision import narrow


def _later_first(right: Function, x: HostArray, *, axis: int, descending: bool) -> Any:
    return x.shape[axis] - 1 - right(np.flip(x, axis), axis=axis, descending=descending)


def _sorted_as(keys: Function) -> Broken:
    return lambda right, x, **a: np.take_along_axis(x, argsort(keys(x), **a), a["axis"])


def _nans_by_bits(right: Function, x: HostArray, **a: Any) -> Any:
    result, nans = right(x, **a), np.where(np.isnan(x), x.view(np.uint32), np.uint32(0))
    return np.where(np.isnan(result), right(nans, **a).view(x.dtype), result)


def _top_of(keys: Function) -> Broken:
    def top_k(right: Function, x: HostArray, *, k: int, axis: int) -> Any:
        _, indices = right(keys(x, axis), k=k, axis=axis)
        return np.take_along_axis(x, indices, axis), indices

    return top_k


def _last_at_the_cut(right: Function, x: HostArray, *, k: int, axis: int) -> Any:
    values, indices = right(x, k=k, axis=axis)
    _, mirrored = right(np.flip(x, axis), k=k, axis=axis)
    is_cut = (np.arange(k) == k - 1).reshape(-1, *[1] * (x.ndim - 1 - axis))
    return values, np.where(is_cut, np.maximum(indices, x.shape[axis] - 1 - mirrored), indices)


def _unstable(right: Function, *xs: HostArray, axis: int, **a: Any) -> Any:
    return right(*[np.flip(x, axis) for x in xs], axis=axis, **a)


def _by_first(f: ca.Function, keys: ca.Value, values: ca.Value) -> Any:
    return f.sort_by(lambda f, a, b, *_: a < b, keys, values)


MUTANTS: list[Mutant] = [
    ties(
        "argsort",
        "descending integers are a reversed ascending sort",
        only(dtypes.INTEGER, having(_later_first, descending=True)),
        i32(1, 1),
        descending=True,
    ),
    ties("argsort", "the two zeros tie", floats(before(plus_zero)), f32(0, -0.0)),
    ties("argsort", "is stable only up to 16 elements", long_axis(16, _later_first), full(1, 17)),
    large("argsort", "positions are 16 bits wide", after(via("int16")), ramp(2**15 + 1)),
    one_dtype(
        "argsort",
        "a bfloat16 NaN with a sign comes first",
        only("bfloat16", before(replacing(lambda x: np.isnan(x) & np.signbit(x), -np.inf))),
        bf16(1, -np.nan),
    ),
    ties(
        "sort",
        "NaNs are ordered by their bits",
        only("float32", _nans_by_bits),
        f32(-np.nan, np.nan),
    ),
    attribute(
        "sort",
        "descending negates, which leaves the lowest integer first",
        only(
            dtypes.SIGNED,
            having(
                lambda right, x, axis, descending: -right(-x, axis=axis, descending=False),
                descending=True,
            ),
        ),
        i8(1, -128),
        descending=True,
    ),
    large("sort", "runs of 4096 are never merged", restarting(LARGE), -ramp(4099)),
    precision(
        "sort",
        "float64 keys are compared as float32",
        only("float64", _sorted_as(via("float32"))),
        f64(1 + 1e-12, 1),
    ),
    ties(
        "top_k",
        "the last place goes to the last of its equals",
        when(lambda x, k, axis: k > 1, _last_at_the_cut),
        f32(2, 1, 1),
        k=2,
    ),
    ties(
        "top_k",
        "the two zeros tie",
        floats(_top_of(lambda x, axis: plus_zero(x))),
        f32(-0.0, 0),
        k=1,
    ),
    large(
        "top_k",
        "never looks at the tail of a long axis",
        floats(
            long_axis(
                1024,
                _top_of(
                    lambda x, axis: np.where(ragged_end(x, axis, 8), narrow(-np.inf, x.dtype), x)
                ),
            )
        ),
        ramp(1027),
        k=1,
    ),
    ties(
        "sort_by",
        "is stable only up to 32 elements",
        long_axis(32, _unstable),
        full(1, 33),
        ramp(33),
        call=_by_first,
    ),
]
