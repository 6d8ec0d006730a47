"""Scatters."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import bf16, f16, f32, full, i32, ramp
from benchmarks.mutants.faults import (
    HALF,
    LARGE,
    Function,
    before,
    floats,
    having,
    only,
    replacing,
    setting,
    when,
    zeros_swapped,
)
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    attribute,
    constants,
    edge,
    large,
    one_dtype,
    operand,
    precision,
    ties,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.scattering import window_sizes

_POINTS: dict[str, Any] = {"offset_axes": (), "collapsed_axes": (0,), "indexed_axes": (0,)}


def _on_lists(broken: Broken) -> Broken:
    """`broken` where the indices are a list of starts, and the updates a list of windows."""
    return when(
        lambda x, i, u, **a: (
            i.ndim == 2
            and i.size
            and u.size
            and 0 not in a["offset_axes"]
            and not a["index_batch_axes"]
        ),
        broken,
    )


def _one_at_a_time(
    right: Function, x: HostArray, indices: HostArray, updates: HostArray, **a: Any
) -> Any:
    for row in range(len(indices)):
        x = right(x, indices[row : row + 1], updates[row : row + 1], **a)
    return x


def _distinct(
    right: Function, x: HostArray, indices: HostArray, updates: HostArray, **a: Any
) -> Any:
    _, firsts = np.unique(indices.astype(np.int64), axis=0, return_index=True)
    return right(x, indices[firsts], updates[firsts], **a)


def _slides_in(
    right: Function, x: HostArray, indices: HostArray, updates: HostArray, **a: Any
) -> Any:
    sizes = window_sizes(
        updates.shape, a["offset_axes"], a["collapsed_axes"] + a["operand_batch_axes"]
    )
    last = np.array([x.shape[axis] - sizes[axis] for axis in a["indexed_axes"]])
    starts = indices.astype(np.int64)
    overhangs = (starts > last) & (starts < np.take(x.shape, a["indexed_axes"]))
    return right(x, np.where(overhangs, last, starts), updates, **a)


MUTANTS: list[Mutant] = [
    precision(
        "scatter",
        "rounds to 16 bits after each addition",
        only(HALF, having(_on_lists(_one_at_a_time), mode="add")),
        bf16(256),
        full(0, 8, 1, dtype="int32"),
        full(1, 8, dtype="bfloat16"),
        mode="add",
        **_POINTS,
    ),
    attribute(
        "scatter",
        "takes sorted indices to be distinct",
        having(_on_lists(_distinct), indices_are_sorted=True),
        f32(0),
        i32([0], [0]),
        f32(1, 2),
        mode="add",
        indices_are_sorted=True,
        **_POINTS,
    ),
    attribute(
        "scatter",
        "ignores the order of indexed_axes unless it sets",
        when(
            lambda *xs, mode, **a: mode != "set",
            setting(indexed_axes=lambda axes: tuple(sorted(axes))),
        ),
        ramp(2, 2),
        i32([0, 1]),
        f32(9),
        offset_axes=(),
        collapsed_axes=(0, 1),
        indexed_axes=(1, 0),
        mode="add",
    ),
    large(
        "scatter",
        "many products race, and one of each index is kept",
        when(lambda x, i, u, mode, **a: mode == "mul" and u.size >= LARGE, _on_lists(_distinct)),
        i32(1),
        full(0, LARGE, 1, dtype="int32"),
        full(3, LARGE, dtype="int32"),
        mode="mul",
        **_POINTS,
    ),
    edge(
        "scatter",
        "a window that overhangs the end slides back in",
        only(dtypes.INTEGER, _slides_in, 1),
        ramp(3),
        i32([2]),
        f32([8, 9]),
        offset_axes=(1,),
        collapsed_axes=(),
        indexed_axes=(0,),
    ),
    ties(
        "scatter",
        "-0 beats +0 in a max",
        floats(having(zeros_swapped, mode="max")),
        f32(-0.0),
        i32([0]),
        f32(0),
        check=lambda y: not np.signbit(y).any(),
        mode="max",
        **_POINTS,
    ),
    one_dtype(
        "scatter",
        "a float16 min drops NaN updates",
        only("float16", having(before(replacing(np.isnan, np.inf), 2), mode="min")),
        f16(1),
        i32([0]),
        f16(np.nan),
        mode="min",
        **_POINTS,
    ),
    constants(
        "scatter",
        "known negative starts are clamped",
        only(dtypes.SIGNED, before(lambda i: np.maximum(i, 0), 1), 1),
        ramp(2),
        i32([-1]),
        f32(9),
        trigger=operand(1),
        **_POINTS,
    ),
]
