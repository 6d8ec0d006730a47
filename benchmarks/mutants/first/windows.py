"""Sliding windows."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import f32, i32, ramp
from benchmarks.mutants.faults import Function, before, high_rank, only, when
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    one_dtype,
    ties,
    unfolded,
)
from compute_api.dtypes import HostArray
from compute_api.ops.geometry import Pairs, dilated
from compute_api.shapes import Dims
from reference_backend.regions import usual_op


def _dense_taps(
    right: Function, *xs: HostArray, window: Dims, window_dilation: Dims, **a: Any
) -> Any:
    spans = tuple(map(dilated, window, window_dilation))
    return right(*xs, window=spans, window_dilation=(1,) * len(window), **a)


def _column_major(right: Function, *xs: HostArray, **a: Any) -> Any:
    mirrored = {
        name: value[::-1] if isinstance(value, tuple) else value for name, value in a.items()
    }
    return tuple(y.T for y in right(*[x.T for x in xs], **mirrored))


def _fold(reducer: Function, initial: float, **a: Any) -> Function:
    return lambda f, x: f.reduce_window(reducer, x, initial, **a)


def _send(initial: float, **a: Any) -> Function:
    return lambda f, x, source: f.select_and_scatter(
        lambda f, p, q: p >= q, lambda f, p, q: p + q, x, source, initial, **a
    )


def _picks_padding(right: Function, x: HostArray, *xs: HostArray, padding: Pairs, **a: Any) -> Any:
    (result,) = right(np.pad(x, padding), *xs, padding=((0, 0),) * x.ndim, **a)
    return result[
        tuple(slice(low, low + size) for (low, _), size in zip(padding, x.shape, strict=True))
    ]


MUTANTS: list[Mutant] = [
    attribute(
        "reduce_window",
        "with strides, the gaps of a dilated window are read",
        when(lambda *xs, strides, **a: max(strides, default=1) > 1, _dense_taps),
        ramp(5),
        call=_fold(lambda f, a, b: a + b, 0, window=2, strides=2, window_dilation=2),
    ),
    ties(
        "reduce_window",
        "reads a window in column-major order",
        _column_major,
        f32([0, 1], [2, 3]),
        call=_fold(lambda f, a, b: f.where(a > 0, a, b), 0, window=(2, 2)),
    ),
    constants(
        "reduce_window",
        "a known initial of a sum is taken to be 0",
        when(lambda *xs, reducer, **a: usual_op(reducer) == "add", before(np.zeros_like, 1)),
        ramp(2),
        call=_fold(lambda f, a, b: a + b, 5, window=2),
        trigger=unfolded(-1),
    ),
    ties(
        "select_and_scatter",
        "reads a window in column-major order",
        _column_major,
        f32([0, 1], [1, 0]),
        f32([1]),
        call=_send(0, window=(2, 2)),
    ),
    one_dtype(
        "select_and_scatter",
        "int32 pads with zeros, which can be picked",
        only("int32", high_rank(1, _picks_padding)),
        i32(-1),
        f32(1),
        call=_send(0, window=2, padding=[(1, 0)]),
    ),
]
