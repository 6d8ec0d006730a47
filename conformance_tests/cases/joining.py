"""Cases for concatenation and padding."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType
from conformance_tests.bounds import BITS
from conformance_tests.choices import Choices
from conformance_tests.helpers.moves import TABLE, bit_patterns
from conformance_tests.inputs import LARGE, array
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage


def _concatenate_cases(dtype: DType) -> Iterator[Case]:
    def case(name: str, axis: int, *shapes: list[int]) -> Case:
        parts = [bit_patterns(dtype, dims, seed) for seed, dims in enumerate(shapes)]
        return Case(name, op("concatenate", axis=axis), parts)

    yield case("large", 0, [LARGE], [1], [0], [33])
    yield case("inner", -2, [3, 1, 5], [3, 4, 5], [3, 3, 5])
    yield case("last", 1, [7, 3], [7, 1])
    if dtype in (dtypes.float32, dtypes.int4):
        yield case("one", 0, [3])
        yield case("empty", 1, [0, 2], [0, 3])
        yield case("all-empty", 0, [0], [0])
        yield case("many", 1, *[[2, size % 3] for size in range(40)])
    if dtype == dtypes.float32:
        yield case("many-alike", 0, *[[2]] * 259)

    def beside_a_scalar(f: ca.Function, x: ca.Value, fill: ca.Value) -> ca.Value:
        return f.concatenate(f.broadcast(fill, dims=3), x, x)  # A compiler may make this a pad.

    yield Case("repeats", beside_a_scalar, [bit_patterns(dtype, [5]), bit_patterns(dtype, [], 1)])


def _pad_cases(dtype: DType) -> Iterator[Case]:
    def case(name: str, dims: list[int], *paddings: list[tuple[int, ...]]) -> Case:
        def call(f: ca.Function, x: ca.Value, fill: ca.Value) -> list[ca.Value]:
            return [f.pad(x, fill, padding=padding) for padding in paddings]

        return Case(name, call, [bit_patterns(dtype, dims), bit_patterns(dtype, [], 1)])

    yield case("large", [67, 65], [(1, 2), (3, 0, 1)])
    yield case("negative", [4, 5, 3], [(-1, 2, 2), (1, -3)], [(-4, 2)], [(0, 0), (-2, -3)])
    yield case("from-empty", [0, 2], [(1, 2, 3), (0, 1)])
    if dtype in dtypes.FLOAT:
        fills = np.array([-0.0, 0, np.nan, -np.inf], dtype)

        def with_known_fills(f: ca.Function, x: ca.Value) -> list[ca.Value]:
            return [f.pad(x, fill, padding=[(1, 2, 1)]) for fill in fills]

        yield Case("known-fills", with_known_fills, [bit_patterns(dtype, [3])])
    if dtype == dtypes.float32:
        yield case("scalar", [], [])
        yield case("far", [3], [(-(2**40), 2**40)], [(1, -(2**41), 2**40)])


def _every_cut() -> Case:
    """Each way to cut [1, 2, 3] with zeros between, against Python's own slices."""
    paddings, expected = [], []
    for low, high, interior in itertools.product([-5, -3, -2, -1, 1], [-4, -2, 0, 2], [0, 2]):
        line = [0] * 9 + [1, *[0] * interior, 2, *[0] * interior, 3] + [0] * 9
        if (size := len(line) - 18 + low + high) >= 0:
            paddings.append((low, high, interior))
            expected += line[9 - low :][:size]

    def call(f: ca.Function, x: ca.Value) -> ca.Value:
        return f.concatenate([f.pad(x, 0, padding=[padding]) for padding in paddings])

    return Case("every-cut", call, [TABLE[0]], expected)


def _pad(fill: Any, padding: Any) -> Callable[[ca.Function], object]:
    return lambda f: f.pad(TABLE, fill, padding=padding)


def _use_concatenate(c: Choices, x: ca.Value) -> Any:
    axis, pieces = c.axis(x), [x]
    for _ in range(c.between(1, 3)):
        size = c.pick((x.dims[axis], x.dims[axis], 1, 0, c.size()))
        pieces.append(c.operand(x.dtype, [*x.dims[:axis], size, *x.dims[axis + 1 :]]))
    return c.apply(*c.shuffled(pieces), axis=axis)


def _use_pad(c: Choices, x: ca.Value) -> Any:
    ends, axes = (1, 0, 0, 2, 3, -1, -2), c.axes(x)
    padding = [
        (c.pick(ends), c.pick(ends), c.pick((0, 0, 0, 1, 2))) if axis in axes else (0, 0, 0)
        for axis in range(x.rank)
    ]
    return c.apply(x, 0 if c.chance(0.4) else c.operand(x.dtype), padding=padding)


RECORDS = [
    OpRecord(
        "concatenate",
        BITS,
        _concatenate_cases,
        known=[
            Case(
                "columns",
                op("concatenate", axis=-1),
                [TABLE, TABLE[:, :1]],
                [[1, 2, 3, 1], [4, 5, 6, 4]],
            ),
            Case("list", lambda f, *parts: f.concatenate(parts), list(TABLE), [1, 2, 3, 4, 5, 6]),
        ],
        invalid=[
            Invalid(lambda f: f.concatenate(), ca.ArgumentError, "at least one"),
            Invalid(lambda f: f.concatenate(1, 2), ca.ShapeError, "a scalar has no axes"),
            Invalid(lambda f: f.concatenate(TABLE, axis=2), ca.ShapeError, "out of range"),
            Invalid(lambda f: f.concatenate(TABLE, TABLE.T), ca.ShapeError, "every axis but 0"),
            Invalid(lambda f: f.concatenate(TABLE, TABLE[0]), ca.ShapeError, "cannot join"),
            Invalid(lambda f: f.concatenate(TABLE, TABLE > 0), ca.DTypeError, "expected one dtype"),
        ],
        usage=Usage(_use_concatenate, ARRAYS),
    ),
    OpRecord(
        "pad",
        BITS,
        _pad_cases,
        known=[
            Case(
                "first-axis",
                op("pad", padding=[(1, 0, 1)]),
                [TABLE, array(9, "int32")],
                [[9, 9, 9], [1, 2, 3], [9, 9, 9], [4, 5, 6]],
            ),
            _every_cut(),
        ],
        invalid=[
            Invalid(_pad([0], []), ca.ShapeError, "expected a scalar"),
            Invalid(_pad(np.int8(0), []), ca.DTypeError, "expected one dtype"),
            Invalid(_pad(0, [(0, 0)] * 3), ca.ShapeError, "expected at most 2"),
            Invalid(_pad(0, [1, 1]), ca.ShapeError, "expected (low, high)"),
            Invalid(_pad(0, [(0, 0, -1)]), ca.ShapeError, "interior >= 0"),
            Invalid(_pad(0, [(-2, -1)]), ca.ShapeError, "with size -1"),
            Invalid(_pad(0, [(0, 2**50)]), ca.ShapeError, "past the limit"),
            Invalid(_pad(0, "same"), ca.ArgumentError, "must be a sequence"),
        ],
        usage=Usage(_use_pad, ARRAYS),
    ),
]
