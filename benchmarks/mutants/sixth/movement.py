"""Sources, shapes, indexing, control flow and random numbers."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants import faults
from benchmarks.mutants.arrays import f32, full, i8, i32, i64, ramp, u32
from benchmarks.mutants.faults import Function, before, only, setting, when
from benchmarks.mutants.mutant import attribute, constants, edge, large, one_dtype, operand, ties
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims

_ELEMENTS: dict[str, Any] = {"offset_axes": [], "collapsed_axes": [0], "indexed_axes": [0]}


def _end_wraps(right: Function, x: HostArray, update: HostArray, *starts: HostArray) -> Any:
    def wrapped(start: HostArray, size: int) -> HostArray:
        overflows = start.itemsize >= 4 and int(start) + size > dtypes.highest(start.dtype)
        return np.zeros_like(start) if overflows else start

    return right(x, update, *map(wrapped, starts, update.shape))


def _batch_axes_in_order(right: Function, x: HostArray, indices: HostArray, **a: Any) -> Any:
    if len({indices.shape[axis] for axis in a["index_batch_axes"]}) == 1:
        a |= {name: tuple(sorted(a[name])) for name in ("index_batch_axes", "operand_batch_axes")}
    return right(x, indices, **a)


def _current_zero_stays(right: Function, x: HostArray, *rest: HostArray, **a: Any) -> HostArray:
    result = right(x, *rest, **a)
    return np.where(result == x, x, result)


def _corner_not_transposed(right: Function, x: HostArray, *, axes: Dims) -> HostArray:
    result = np.array(right(x, axes=axes))
    if axes == (1, 0) and min(x.shape) > 32:
        rows, columns = (size - size % 32 for size in result.shape)
        corner = result[rows:, columns:]
        corner[...] = x[columns:, rows:].reshape(corner.shape)
    return result


def _splat_by_equality(right: Function, *, value: HostArray) -> HostArray:
    if value.dtype in dtypes.FLOAT and value.size and (value == value.flat[0]).all():
        return np.full_like(value, value.flat[0])
    return value


def _first_trip_peeled(right: Function, *state: HostArray, **a: Any) -> Any:
    return right(*state, **a) if a["condition"](*state)[0] else a["body"](*state)


def _blocks_without_high_carry(right: Function, state: HostArray, *, shape: ca.Shape) -> Any:
    following, bits = right(state, shape=shape)
    blocks = 2**64 - int(state[2]) - (int(state[3]) << 32)
    head = blocks * (2 if shape.dtype.itemsize == 8 else 4)
    if head < shape.size:
        wrapped, bits = state.copy(), bits.copy()
        wrapped[2:4] = 0
        bits.flat[head:] = right(wrapped, shape=ca.Shape(shape.dtype, (shape.size - head,)))[1]
    return following, bits


def _state_after_one_launch(right: Function, state: HostArray, *, shape: ca.Shape) -> Any:
    launch = ca.Shape(shape.dtype, (2**16,))
    return right(state, shape=launch)[0], right(state, shape=shape)[1]


MUTANTS = [
    edge(
        "dynamic_update_slice",
        "start + size overflows before the clamp",
        _end_wraps,
        ramp(4),
        f32(8, 9),
        full(2**31 - 1, dtype="int32"),
    ),
    edge(
        "rng_bit_generator",
        "within a draw the counter is 64-bit, though the next state carries",
        _blocks_without_high_carry,
        u32(1, 2, 2**32 - 1, 2**32 - 1, 0, 0),
        shape=ca.Shape("uint32", (8,)),
    ),
    attribute(
        "gather",
        "batch axes of one size are paired in increasing order",
        _batch_axes_in_order,
        ramp(2, 2, 3),
        full(1, 2, 2, 1, dtype="int32"),
        offset_axes=[],
        collapsed_axes=[2],
        indexed_axes=[2],
        slice_sizes=[1, 1, 1],
        operand_batch_axes=[0, 1],
        index_batch_axes=[1, 0],
    ),
    attribute(
        "scatter",
        "the order of indexed_axes is ignored when there are windows",
        when(
            lambda *xs, **a: a["offset_axes"],
            setting(indexed_axes=lambda axes: tuple(sorted(axes))),
        ),
        ramp(3, 3, 2),
        i32([0, 2]),
        f32([-1, -2]),
        offset_axes=[1],
        collapsed_axes=[0, 1],
        indexed_axes=[1, 0],
    ),
    ties(
        "scatter",
        "min writes only an update that is strictly less, so +0 outlasts -0",
        faults.floats(faults.having(_current_zero_stays, mode="min")),
        f32(0, 1),
        i32([0]),
        f32(-0.0),
        mode="min",
        **_ELEMENTS,
    ),
    large(
        "transpose",
        "the corner that is left by 32 by 32 tiles is copied as it lies",
        _corner_not_transposed,
        ramp(34, 35),
        axes=(1, 0),
    ),
    large(
        "rng_normal",
        "the next state counts only the first launch of 65536 elements",
        when(lambda state, shape: shape.size > 2**16, _state_after_one_launch),
        u32(1, 2, 0, 0, 0, 0),
        shape=ca.Shape("float32", (2**16 + 8,)),
    ),
    large(
        "concatenate",
        "operands past the 64th reuse the slots of the first, where they fit",
        lambda right, *xs, axis: right(
            *[xs[i % 64] if xs[i % 64].shape == x.shape else x for i, x in enumerate(xs)], axis=axis
        ),
        *ramp(65, 1),
        axis=0,
    ),
    one_dtype(
        "pad",
        "an int64 fill is passed as a double",
        only("int64", before(faults.via("float64"), 1)),
        i64(1),
        full(2**53 + 1, dtype="int64"),
        padding=[(1, 0)],
    ),
    one_dtype(
        "gather",
        "int8 indices are loaded without their sign",
        only("int8", lambda right, x, at, **a: right(x, at.view(np.uint8), **a), 1),
        ramp(4),
        i8([-1]),
        slice_sizes=[1],
        **_ELEMENTS,
    ),
    constants(
        "constant",
        "zeros of both signs compare equal, and are stored as one splat",
        _splat_by_equality,
        f32(0, -0.0),
        call=lambda f, x: f.bitcast(x, dtype="int32"),
    ),
    constants(
        "while_loop",
        "a loop from a constant counter is rotated without its first test",
        _first_trip_peeled,
        full(5, dtype="int32"),
        call=lambda f, x: f.while_loop(lambda f, i: i < 5, lambda f, i: i + 1, x),
        trigger=operand(0),
    ),
]
