"""Moving data, indexing, control flow and random numbers."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import bools, f32, full, i8, i32, ramp
from benchmarks.mutants.faults import LARGE, Function, after, before, floats, having, only, when
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    edge,
    large,
    one_dtype,
    operand,
    ties,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def _wrapping_end(right: Function, x: HostArray, *starts: HostArray, sizes: Dims) -> Any:
    kept = [
        np.zeros_like(start) if int(start) + size > dtypes.highest(start.dtype) >= whole else start
        for start, size, whole in zip(starts, sizes, x.shape, strict=True)
    ]
    return right(x, *kept, sizes=sizes)


def _flat_bounds(right: Function, x: HostArray, at: HostArray, updates: HostArray, **a: Any) -> Any:
    if a["indexed_axes"] == a["collapsed_axes"] == (0, 1) and x.ndim == 2 and x.size:
        row, column = np.moveaxis(at.astype(np.int64), -1, 0)
        at = np.stack([row + column // x.shape[1], column % x.shape[1]], -1)
    return right(x, at, updates, **a)


def _aligned_starts(
    right: Function, x: HostArray, *, starts: Dims, stops: Dims, strides: Dims
) -> Any:
    aligned = [start - start % stride for start, stride in zip(starts, strides, strict=True)]
    ends = [stop - start + new for start, stop, new in zip(starts, stops, aligned, strict=True)]
    return right(x, starts=aligned, stops=ends, strides=strides)


def _zero_stays(right: Function, x: HostArray, *rest: HostArray, **a: Any) -> HostArray:
    result = right(x, *rest, **a)
    return np.where((x == 0) & (result == 0), x, result)


def _only_borders_filled(right: Function, x: HostArray, fill: HostArray, **a: Any) -> Any:
    gaps = tuple((0, 0, interior) for _, _, interior in a["padding"])
    borders = tuple((low, high, 0) for low, high, _ in a["padding"])
    return right(right(x, np.zeros_like(fill), padding=gaps), fill, padding=borders)


def _whole_tiles(right: Function, state: HostArray, *, shape: ca.Shape, **a: Any) -> Any:
    padded = shape.with_dims((shape.size + -shape.size % 1024,))
    return right(state, shape=padded, **a)[0], right(state, shape=shape, **a)[1]


def _narrow_offsets(right: Function, x: HostArray, indices: HostArray, **a: Any) -> Any:
    if a["indexed_axes"] == (0,) and x.size:
        row, start = x.size // len(x), np.clip(indices.astype(np.int64), 0, len(x) - 1)
        indices = (start * row).astype(indices.dtype).astype(np.int64) // row
    return right(x, indices, **a)


def _alike_at_both_ends(condition: HostArray) -> HostArray:
    if condition.size < 8 or len({*condition.flat[:4], *condition.flat[-4:]}) > 1:
        return condition
    return np.full_like(condition, condition.flat[0])


def _trip_short(right: Function, *state: HostArray, condition: Function, body: Function) -> Any:
    """A counter with a fixed step above 1 loses the trip that takes it past its limit."""
    if state[0].dtype not in dtypes.INTEGER or state[0].ndim:
        return right(*state, condition=condition, body=body)
    last, steps = state, set()
    while condition(*state)[0]:
        last, state = state, body(*state)
        steps.add(int(state[0]) - int(last[0]))
    strided = len(steps) == 1 and min(steps) > 1
    return last if strided and not condition(np.asarray(state[0] - 1), *state[1:])[0] else state


_ROWS: dict[str, Any] = {"collapsed_axes": [0], "indexed_axes": [0]}

MUTANTS: list[Mutant] = [
    edge(
        "dynamic_slice",
        "start + size wraps in the test of the upper bound",
        _wrapping_end,
        ramp(4),
        full(2**31 - 1, dtype="int32"),
        sizes=[2],
    ),
    edge(
        "scatter",
        "tests only the flat offset, so a column past the end lands in the next row",
        _flat_bounds,
        ramp(2, 2),
        i32([0, 2]),
        f32(9),
        offset_axes=[],
        collapsed_axes=[0, 1],
        indexed_axes=[0, 1],
    ),
    attribute(
        "slice",
        "a start is rounded down to a multiple of its stride",
        when(lambda x, **a: x.ndim > 1, _aligned_starts),
        ramp(2, 4),
        starts=[0, 1],
        stops=[2, 4],
        strides=[1, 2],
    ),
    ties(
        "scatter",
        "a min keeps the zero that is there",
        floats(having(_zero_stays, mode="min")),
        f32(0),
        i32([0]),
        f32(-0.0),
        mode="min",
        offset_axes=[],
        **_ROWS,
    ),
    large(
        "pad",
        "a large array gets zeros between its elements",
        when(lambda x, fill, **a: x.size >= LARGE, _only_borders_filled),
        ramp(4096),
        full(1),
        padding=[(0, 0, 1)],
    ),
    large(
        "rng_uniform",
        "the state after a large draw counts whole tiles of 1024",
        when(lambda state, shape, **a: shape.size >= LARGE, _whole_tiles),
        ca.rng_state(1),
        shape=ca.Shape("float32", (4100,)),
    ),
    one_dtype(
        "gather",
        "an int8 index is multiplied by the length of a row in int8",
        only("int8", _narrow_offsets, 1),
        ramp(20, 8),
        i8([19]),
        offset_axes=[1],
        slice_sizes=[1, 8],
        **_ROWS,
    ),
    one_dtype(
        "reverse",
        "complex128 swaps its parts along with the last axis",
        only(
            "complex128",
            when(
                lambda x, axes: x.ndim > 1 and axes == (x.ndim - 1,),
                after(lambda z: np.stack([z.imag, z.real], -1).copy().view(z.dtype)[..., 0]),
            ),
        ),
        ramp(2, 2, dtype="complex128"),
        axes=[1],
    ),
    constants(
        "where",
        "a known condition that is alike at both ends is a splat",
        before(_alike_at_both_ends, 0),
        bools(*[True] * 4, False, *[True] * 4),
        ramp(9),
        full(0, 9),
        trigger=operand(0),
    ),
    constants(
        "while_loop",
        "the trip count from a known start is rounded down",
        _trip_short,
        full(0, dtype="int32"),
        call=lambda f, i: f.while_loop(lambda f, i: i < 7, lambda f, i: i + 3, i),
        trigger=operand(0),
    ),
]
