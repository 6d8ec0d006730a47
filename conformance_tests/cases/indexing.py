"""Cases for gathers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from conformance_tests.bounds import BITS
from conformance_tests.choices import Choices
from conformance_tests.helpers.index_inputs import awkward_bits, index_extremes
from conformance_tests.helpers.usages import draw_indexed_windows
from conformance_tests.inputs import LARGE, array, random
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import Usage

_GRID = np.arange(12, dtype=np.int32).reshape(3, 4)


def _gather(
    offset: list[int], collapsed: list[int], indexed: list[int], sizes: list[int], **more: Any
) -> Callable[..., Any]:
    axes = {"offset_axes": offset, "collapsed_axes": collapsed, "indexed_axes": indexed}
    return op("gather", **axes, slice_sizes=sizes, **more)


def _indices(*dims: int, high: int = 8) -> Any:
    return random("int32", dims, low=-2, high=high)


def _gather_cases(dtype: ca.DType) -> Iterator[Case]:
    x, rows = awkward_bits(dtype, [7, 33]), _gather([1], [0], [0], [1, 33])
    yield Case("rows", rows, [x, _indices(9, 1)])
    batched = _gather(
        [0, 3], [], [3, 1], [1, 2, 1, 3], operand_batch_axes=[2, 0], index_batch_axes=[0, 2]
    )
    yield Case(
        "batched-windows", batched, [awkward_bits(dtype, [2, 5, 3, 7]), _indices(3, 4, 2, 2)]
    )
    if dtype in dtypes.ANY_INTEGER:
        starts = index_extremes(dtype)
        for size in (260, 70_000):
            yield Case(
                f"as-indices-into-{size}",
                _gather([1], [], [0], [2]),
                [np.arange(size, dtype=np.int32), starts[:, None]],
                [min(max(int(start), 0), size - 2) + np.arange(2) for start in starts],
            )
        table = np.arange(300 * 259, dtype=np.int32).reshape(300, 259)  # Offsets pass 16 bits.
        yield Case("as-rows", _gather([1], [0], [0], [1, 259]), [table, starts[:, None]])
    if dtype not in (dtypes.float32, dtypes.int4):
        return
    yield Case("many", _gather([], [0, 1], [1, 0], [1, 1]), [x, _indices(LARGE, 2, high=35)])
    yield Case("columns", _gather([0], [1], [1], [7, 1]), [x, _indices(2, 3, 1, high=35)])
    wide_rows, many = awkward_bits(dtype, [7, 1031]), _indices(LARGE, 1)
    yield Case("wide-rows", _gather([1], [0], [0], [1, 1031]), [wide_rows, _indices(4, 1)])
    yield Case("many-rows", _gather([1], [0], [0], [1, 3]), [x[:, :3], many])
    runs = [np.arange(start, start + 3, dtype=np.int32)[:, None] for start in (-1, 2, 5)]
    yield Case("known-runs", lambda f, x: [rows(f, x, run) for run in runs], [x])
    yield Case("part-of-each-row", _gather([1], [0], [0], [1, 5]), [x, _indices(4, 1)])
    yield Case("one-start", _gather([], [0, 1], [0, 1], [1, 1]), [x, array([9, 3], "int32")])
    yield Case("no-entries", _gather([1], [0], [], [1, 4]), [x, _indices(3, 0)])
    yield Case("of-a-scalar", _gather([], [], [], []), [awkward_bits(dtype, []), _indices(3, 0)])
    yield Case("no-starts", rows, [x, _indices(0, 1)])
    yield Case("empty-slices", _gather([1], [0], [0], [1, 0]), [x, _indices(3, 1)])
    along = _gather([], [1], [1], [1, 1], operand_batch_axes=[0], index_batch_axes=[0])
    yield Case("empty-batch", along, [x[:0], _indices(0, 2, 1)])
    hinted = _gather([1], [0], [0], [1, 33], indices_are_sorted=True)
    yield Case("false-hint", hinted, [x, array([[5], [0], [3]], "int32")], x[[5, 0, 3]])
    repeats = [[1, 1, 3], [0, 2, 2], [2, 2, 2], [4, 5, 6], [-1, 0, 1], [5, 6, 7]]
    sorted_starts = [[x, array(starts, "int32")[:, None]] for starts in repeats]
    yield Case("true-hint", hinted, sorted_starts[0], more_inputs=lambda: sorted_starts[1:])
    deep = _gather([*range(1, 32)], [3], [3, 30], [1, 1, 2, 1] + [1] * 26 + [2, 2])
    yield Case(
        "rank-32", deep, [awkward_bits(dtype, [1, 2, 2, 3] + [1] * 26 + [4, 2]), _indices(3, 2)]
    )


def _take_cases(dtype: ca.DType) -> Iterator[Case]:
    x, indices = awkward_bits(dtype, [3, 7, 5]), array([[0, -1, 9], [-7, -8, 3]], "int32")
    yield Case("middle", op("take", axis=1), [x, indices], x[:, [[0, 6, 6], [0, 0, 3]]])
    if dtype in dtypes.ANY_INTEGER:
        extremes = index_extremes(dtype)
        for size in (7, 127, 260, 70_000):
            wrapped = [i + size if i < 0 else i for i in map(int, extremes)]
            yield Case(
                f"as-indices-into-{size}",
                op("take"),
                [np.arange(size, dtype=np.int32), extremes],
                [min(max(i, 0), size - 1) for i in wrapped],
            )
    if dtype == dtypes.float32:
        yield Case("scalar-index", op("take", axis=-1), [x, array(-2, "int32")], x[..., 3])
        yield Case("no-indices", op("take"), [x, _indices(2, 0)])
        yield Case("none-of-none", op("take"), [x[:0], _indices(0)])
        yield Case("empty-rows", op("take"), [x[:, :0], _indices(4)])


def _refused(says: str, indices: Any = ((0,),), **changes: Any) -> Invalid:
    rows = {"offset_axes": [1], "collapsed_axes": [0], "indexed_axes": [0], "slice_sizes": [1, 4]}
    return Invalid(lambda f: op("gather", **rows | changes)(f, _GRID, indices), ca.ShapeError, says)


def _use_take(c: Choices, x: ca.Value) -> Any:
    axis, dims = c.axis(x), [c.size() for _ in range(c.pick((1, 1, 0, 2)))]
    return c.apply(x, c.indices(dims, x.dims[axis]), axis=axis)


def _use_gather(c: Choices, x: ca.Value) -> Any:
    indices, sizes, _, axes = draw_indexed_windows(c, x)
    return c.apply(x, indices, slice_sizes=sizes, **axes)


_GATHER = OpRecord(
    "gather",
    BITS,
    _gather_cases,
    known=[
        Case(
            "clamped-boxes",
            _gather([1, 2], [], [1, 0], [2, 2]),
            [_GRID, array([[1, 0], [9, 9]], "int32")],
            [[[1, 2], [5, 6]], [[6, 7], [10, 11]]],
        ),
        Case(
            "one-of-each-row",
            _gather([], [1], [1], [1, 1], operand_batch_axes=[0], index_batch_axes=[0]),
            [_GRID, array([[3], [-1], [1]], "int32")],
            [3, 4, 9],
        ),
        Case(
            "narrow-index", _gather([], [0], [0], [1]), [np.arange(260), array([130], "uint8")], 130
        ),
        Case(
            "of-a-gather",
            lambda f, x, i, j: _gather([0], [], [0], [2])(
                f, _gather([0], [], [0], [4])(f, x, i), j
            ),
            [np.arange(10), array([1], "int32"), array([5], "int32")],
            [3, 4],
        ),
    ],
    invalid=[
        Invalid(lambda f: _gather([], [0], [0], [1])(f, [1], [0.0]), ca.DTypeError, "indices has"),
        _refused("indices is a scalar", 0),
        _refused("each start has 2 entries", [[0, 0]]),
        _refused("slice_sizes must have 2", slice_sizes=[1]),
        _refused("at least 0", slice_sizes=[1, -1]),
        _refused("expected at most 4", slice_sizes=[1, 5]),
        _refused("dropped axis 0", slice_sizes=[2, 4]),
        _refused("out of range", indexed_axes=[2]),
        _refused("names an axis twice", [[0, 0]], indexed_axes=[0, 0]),
        _refused("names an axis twice", collapsed_axes=[0, -2]),
        _refused("offset_axes must have 1", offset_axes=[]),
        _refused("out of range", offset_axes=[2]),
        _refused("increasing", offset_axes=[2, 1], collapsed_axes=[]),
        _refused("neither indexed nor collapsed", operand_batch_axes=[0], index_batch_axes=[0]),
        _refused("holds the starts", operand_batch_axes=[1], index_batch_axes=[1]),
        _refused("sizes [4] and [1]", operand_batch_axes=[1], index_batch_axes=[0]),
        _refused("sizes [4] and []", operand_batch_axes=[1]),
    ],
    usage=Usage(_use_gather, range(1, 7)),
)

_TAKE = OpRecord(
    "take",
    None,
    _take_cases,
    known=[
        Case("rows", op("take"), [_GRID, array([-1, 0], "int32")], [[8, 9, 10, 11], [0, 1, 2, 3]]),
        Case(
            "of-a-take",
            lambda f, x, i, j: f.take(f.take(x, i), j),
            [np.arange(10), array([4, 99, -2], "int32"), array([5, 1, -9], "int32")],
            [8, 9, 4],
        ),
    ],
    invalid=[
        Invalid(lambda f: f.take([1], [0.0]), ca.DTypeError, "indices has dtype float32"),
        Invalid(lambda f: f.take([1], [0], axis=1), ca.ShapeError, "out of range"),
        Invalid(lambda f: f.take(np.zeros(0), [0]), ca.ShapeError, "axis 0 is empty"),
    ],
    usage=Usage(_use_take, range(1, 7)),
)

RECORDS = [_GATHER, _TAKE]
