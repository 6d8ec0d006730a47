"""Sources, shapes, indexing and random numbers."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import f32, full, i32, ramp, u32
from benchmarks.mutants.faults import (
    Function,
    before,
    floats,
    having,
    only,
    plus_zero,
    setting,
    when,
)
from benchmarks.mutants.mutant import attribute, constants, edge, large, one_dtype, operand, ties
from compute_api.dtypes import HostArray

_ROWS: dict[str, Any] = {"offset_axes": [], "collapsed_axes": [0], "indexed_axes": [0]}


def _run_as_slice(right: Function, x: HostArray, indices: HostArray, **a: Any) -> Any:
    if indices.shape[1:] == (1,) and len(indices) > 1:
        (axis,), count = a["indexed_axes"], len(indices)
        first, last_start = int(indices[0, 0]), x.shape[axis] - a["slice_sizes"][axis] + 1 - count
        if last_start >= 0 and list(map(int, indices.flat)) == list(range(first, first + count)):
            indices = np.arange(count)[:, None] + min(max(first, 0), last_start)
    return right(x, indices, **a)


def _keeps_equal(right: Function, x: HostArray, *rest: HostArray, **a: Any) -> HostArray:
    result = right(x, *rest, **a)
    return np.where(result == x, x, result)


def _signed_starts(right: Function, x: HostArray, update: HostArray, *starts: HostArray) -> Any:
    return right(x, update, *[start.astype(np.int32) for start in starts])


def _short_carry(right: Function, state: HostArray, **a: Any) -> Any:
    following, bits = right(state, **a)
    return np.concatenate([following[:5], state[5:]]), bits


def _grid_wraps(right: Function, state: HostArray, **a: Any) -> Any:
    following, values = right(state, **a)
    return following, np.resize(values.reshape(-1)[: 2**18], values.shape)


def _table_wraps(right: Function, *parts: HostArray, axis: int) -> Any:
    slots = [parts[i % 128] for i in range(len(parts))]
    alike = all(part.shape == parts[0].shape for part in parts)
    return right(*(slots if alike else parts), axis=axis)


MUTANTS = [
    edge(
        "rng_uniform",
        "the next state gets no carry into the top word of its counter",
        _short_carry,
        u32(1, 2, 2**32 - 1, 2**32 - 1, 2**32 - 1, 7),
        shape=ca.Shape("float32", (4,)),
    ),
    attribute(
        "scatter",
        "the entries of a start go to the indexed axes in increasing order",
        setting(indexed_axes=lambda axes: tuple(sorted(axes))),
        full(0, 3, 3),
        i32([0, 2]),
        f32(5),
        offset_axes=[],
        collapsed_axes=[0, 1],
        indexed_axes=[1, 0],
    ),
    ties(
        "scatter",
        "an atomic minimum skips the write when the two zeros compare equal",
        floats(having(_keeps_equal, mode="min")),
        f32(0.0, 1),
        i32([0]),
        f32(-0.0),
        mode="min",
        **_ROWS,
    ),
    large(
        "rng_normal",
        "threads that loop past a grid of 2**18 reuse their counters",
        _grid_wraps,
        u32(1, 2, 0, 0, 0, 0),
        shape=ca.Shape("float32", (2**18 + 2,)),
    ),
    large(
        "concatenate",
        "the table of pointers to equal parts is not refilled after 128",
        _table_wraps,
        ramp(130),
        call=lambda f, x: f.concatenate(
            [f.slice(x, starts=[i], stops=[i + 1]) for i in range(130)], axis=0
        ),
    ),
    one_dtype(
        "dynamic_update_slice",
        "uint32 starts are clamped as signed numbers",
        only("uint32", _signed_starts, position=2),
        ramp(4),
        f32(9),
        full(2**31, dtype="uint32"),
    ),
    constants(
        "gather",
        "constant consecutive indices become one slice, which is clamped as a whole",
        _run_as_slice,
        ramp(5),
        i32([3], [4], [5]),
        slice_sizes=[1],
        trigger=operand(1),
        **_ROWS,
    ),
    constants(
        "pad",
        "a constant fill that equals zero becomes a memset",
        floats(when(lambda x, fill, **a: fill == 0, before(plus_zero, 1))),
        ramp(2),
        full(-0.0),
        padding=[(1, 1)],
        trigger=operand(1),
    ),
]
