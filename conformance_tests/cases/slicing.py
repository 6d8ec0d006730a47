"""Cases for slices."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from conformance_tests.bounds import BITS
from conformance_tests.choices import Choices
from conformance_tests.helpers.index_inputs import awkward_bits, index_extremes
from conformance_tests.helpers.usages import draw_part
from conformance_tests.inputs import LARGE, array
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage

_TEN = np.arange(10, dtype=np.int32)
_GRID = np.arange(12, dtype=np.int32).reshape(3, 4)


def _starts(*starts: int) -> list[Any]:
    return [array(start, "int32") for start in starts]


def _slice_cases(dtype: ca.DType) -> Iterator[Case]:
    def cut(starts: list[int], stops: list[int], strides: list[int] | None = None) -> Any:
        return op("slice", starts=starts, stops=stops, strides=strides)

    yield Case("strided", cut([1, 3], [5, 66], [2, 3]), [awkward_bits(dtype, [5, 67])])
    yield Case("long", cut([1], [LARGE - 1]), [awkward_bits(dtype, [LARGE])])
    yield Case("empty", cut([1, 2], [3, 2]), [awkward_bits(dtype, [3, 2])])
    if dtype in (dtypes.float32, dtypes.int4):
        yield Case("scalar", cut([], []), [awkward_bits(dtype, [])])
        yield Case("huge-stride", cut([3], [9], [2**60]), [awkward_bits(dtype, [9])])
        yield Case("high-rank", cut([0, 1] * 4, [2] * 8), [awkward_bits(dtype, [2] * 8)])
        yield Case("of-a-slice", lambda f, x: x[1::2][1::3], [awkward_bits(dtype, [41])])


def _subscript_cases(dtype: ca.DType) -> Iterator[Case]:
    x = awkward_bits(dtype, [4, 5, 6])
    indices: dict[str, Any] = {"mixed": np.s_[-1, None, ::-2, 1:]}
    if dtype == dtypes.float32:
        indices |= {
            "ellipsis": np.s_[1:, ..., None, 0],
            "one-element": np.s_[1, -2, 3],
            "past-the-ends": np.s_[-99:99, 99:-99:-3],
            "empty": np.s_[3:1, 1:3:-1],
            "huge-steps": np.s_[:: 2**70, :: -(2**70)],
            "nothing": np.s_[()],
        }
    for name, index in indices.items():
        yield Case(name, op("subscript", index=index), [x], x[index])


def _slice_in_dim_cases(dtype: ca.DType) -> Iterator[Case]:
    x = awkward_bits(dtype, [3, 9, 2])
    call = op("slice_in_dim", start=-8, stop=-1, stride=3, axis=-2)
    yield Case("from-the-end", call, [x], x[:, -8:-1:3])
    if dtype == dtypes.float32:
        yield Case("empty", op("slice_in_dim", start=3), [x], x[3:])


def _index_in_dim_cases(dtype: ca.DType) -> Iterator[Case]:
    x = awkward_bits(dtype, [3, 9, 2])
    yield Case("dropped", op("index_in_dim", index=-1, axis=1), [x], x[:, -1])
    if dtype == dtypes.float32:
        yield Case("kept", op("index_in_dim", index=0, axis=-1, keep_dims=True), [x], x[..., :1])


def _dynamic_slice_cases(dtype: ca.DType) -> Iterator[Case]:
    x, call = awkward_bits(dtype, [5, 67]), op("dynamic_slice", sizes=[3, 63])
    yield Case("inside", call, [x, *_starts(1, 3)], x[1:4, 3:66])
    yield Case("clamped-vector", call, [x, array([-1, 5], "int32")], x[:3, 4:])
    if dtype in dtypes.ANY_INTEGER:
        starts = index_extremes(dtype)
        for size in (260, 70_000):
            yield Case(
                f"as-starts-into-{size}",
                lambda f, x, s: [f.dynamic_slice(x, s[i], sizes=[2]) for i in range(s.dims[0])],
                [np.arange(size, dtype=np.int32), starts],
                tuple(min(max(int(start), 0), size - 2) + np.arange(2) for start in starts),
            )
    if dtype in (dtypes.float32, dtypes.int4):
        yield Case("empty", op("dynamic_slice", sizes=[2, 0]), [x, *_starts(9, 99)])
        yield Case("of-empty", op("dynamic_slice", sizes=[0, 2]), [x[:0], *_starts(1, 1)])
        yield Case("scalar", op("dynamic_slice", sizes=[]), [awkward_bits(dtype, [])])
        yield Case("whole", op("dynamic_slice", sizes=[5, 67]), [x, *_starts(2, -2)], x)
        yield Case("list", lambda f, x, i: f.dynamic_slice(x, [i, 2], sizes=[1, 9]), [x, _TEN[3]])
        long = [awkward_bits(dtype, [2 * LARGE]), *_starts(77)]
        yield Case("long", op("dynamic_slice", sizes=[LARGE]), long)
        deep = [awkward_bits(dtype, [2] * 8), array([0, 1, 2, -1] * 2, "int8")]
        yield Case("high-rank", op("dynamic_slice", sizes=[1, 1, 2, 1] * 2), deep)


def _update_cases(dtype: ca.DType) -> Iterator[Case]:
    x, update = awkward_bits(dtype, [5, 67]), awkward_bits(dtype, [2, 33])
    call = op("dynamic_update_slice")
    yield Case("inside", call, [x, update, *_starts(2, 3)])
    yield Case("clamped-vector", call, [x, update, array([-1, 35], "int32")])
    if dtype in dtypes.ANY_INTEGER:
        starts = index_extremes(dtype)
        for size in (260, 70_000):
            firsts = [min(max(int(start), 0), size - 2) for start in starts]
            yield Case(
                f"as-starts-into-{size}",
                lambda f, x, s: [f.dynamic_update_slice(x, [1, 2], s[i]) for i in range(s.dims[0])],
                [np.zeros(size, np.int8), starts],
                tuple(np.pad([1, 2], (first, size - 2 - first)) for first in firsts),
            )
    if dtype in (dtypes.float32, dtypes.int4):
        yield Case("empty", call, [x, update[:0], *_starts(9, 9)], x)
        yield Case("of-empty", call, [x[:0], update[:0], *_starts(1, 1)])
        yield Case("scalar", call, [awkward_bits(dtype, []), awkward_bits(dtype, [], 1)])
        yield Case("whole", call, [x, x[::-1], *_starts(2, -2)], x[::-1])
        long = [awkward_bits(dtype, [3 * LARGE]), awkward_bits(dtype, [LARGE]), *_starts(77)]
        yield Case("long", call, long)
        yield Case(
            "keeps-its-operand",
            lambda f, x, i: [f.dynamic_update_slice(x, x[1:4, 2:], i, i), x],
            [x, *_starts(1)],
        )


def _slice_twice(f: ca.Function, x: ca.Value, first: ca.Value, second: ca.Value) -> ca.Value:
    return f.dynamic_slice(f.dynamic_slice(x, first, sizes=[4]), second, sizes=[2])


def _update_inside_a_slice(f: ca.Function, x: ca.Value, i: ca.Value, j: ca.Value) -> ca.Value:
    part = f.dynamic_update_slice(f.dynamic_slice(x, i, sizes=[4]), [-1, -2], j)
    return f.dynamic_update_slice(x, part, i)


def _update_twice(f: ca.Function, x: ca.Value, i: ca.Value, j: ca.Value) -> ca.Value:
    return f.dynamic_update_slice(f.dynamic_update_slice(x, [-1, -2, -3], i), [-4], j)


def _read_back(f: ca.Function, x: ca.Value, i: ca.Value) -> ca.Value:
    return f.dynamic_slice(f.dynamic_update_slice(x, [-1, -2], i), i, sizes=[3])


def _draw_range(c: Choices, size: int) -> tuple[int, int, int]:
    start = c.between(0, size // 2) * c.chance()
    stop = size - c.between(0, size - start) * c.chance()
    return start, stop, c.pick((1, 1, 1, 2, 3))


def _use_slice(c: Choices, x: ca.Value) -> Any:
    starts, stops, strides = zip(*[_draw_range(c, size) for size in x.dims], strict=True)
    return c.apply(x, starts=starts, stops=stops, strides=strides)


def _use_slice_in_dim(c: Choices, x: ca.Value) -> Any:
    axis = c.axis(x)
    start, stop, stride = _draw_range(c, x.dims[axis])
    return c.apply(x, start=start, stop=stop, stride=stride, axis=axis)


def _use_index_in_dim(c: Choices, x: ca.Value) -> Any:
    axis = c.axis(x)
    return c.apply(x, index=c.between(0, x.dims[axis] - 1), axis=axis, keep_dims=c.chance())


def _use_subscript(c: Choices, x: ca.Value) -> Any:
    index: list[Any] = [
        c.pick((slice(*_draw_range(c, n)), slice(None, None, -1), n // 2)) for n in x.dims
    ]
    return x[tuple(index)]


def _draw_starts(c: Choices, x: ca.Value) -> list[ca.Value]:
    if c.chance(0.3):
        return [c.indices([x.rank], max(x.dims))]
    first = c.indices([], x.dims[0])
    return [first, *[c.operand(first.dtype, [], (-1, size)) for size in x.dims[1:]]]


def _use_dynamic_slice(c: Choices, x: ca.Value) -> Any:
    return c.apply(x, *_draw_starts(c, x), sizes=[draw_part(c, size) for size in x.dims])


def _use_dynamic_update_slice(c: Choices, x: ca.Value) -> Any:
    return c.apply(
        x, c.operand(x.dtype, [draw_part(c, size) for size in x.dims]), *_draw_starts(c, x)
    )


_SLICE = OpRecord(
    "slice",
    BITS,
    _slice_cases,
    known=[
        Case(
            "box",
            op("slice", starts=[1, 0], stops=[3, 4], strides=[1, 3]),
            [_GRID],
            [[4, 7], [8, 11]],
        )
    ],
    invalid=[
        Invalid(lambda f: f.slice(_TEN, starts=[0, 0], stops=[1]), ca.ShapeError, "starts must"),
        Invalid(lambda f: f.slice(_TEN, starts=[0], stops=[]), ca.ShapeError, "stops must"),
        Invalid(lambda f: f.slice(_TEN, starts=[-1], stops=[1]), ca.ShapeError, "cut at -1:1"),
        Invalid(lambda f: f.slice(_TEN, starts=[2], stops=[1]), ca.ShapeError, "cut at 2:1"),
        Invalid(lambda f: f.slice(_TEN, starts=[0], stops=[11]), ca.ShapeError, "stop <= 10"),
        Invalid(
            lambda f: f.slice(_TEN, starts=[0], stops=[1], strides=[0]), ca.ShapeError, "at least 1"
        ),
        Invalid(
            lambda f: f.slice(_TEN, starts=[0], stops=[1], strides=[]), ca.ShapeError, "strides"
        ),
    ],
    usage=Usage(_use_slice, ARRAYS),
)

_SUBSCRIPT = OpRecord(
    "subscript",
    None,
    _subscript_cases,
    known=[Case("reversed-column", lambda f, x: x[::-1, 1], [_GRID], [9, 5, 1])],
    invalid=[
        Invalid(lambda f: f.subscript(_TEN, index=10), ca.ShapeError, "expected -10 to 9"),
        Invalid(lambda f: f.subscript(_TEN, index=(0, 0)), ca.ShapeError, "names 2 axes"),
        Invalid(lambda f: f.subscript(_TEN, index=(..., ...)), ca.ArgumentError, "2 ellipses"),
        Invalid(lambda f: f.subscript(_TEN, index=np.s_[::0]), ca.ArgumentError, "not 0"),
        Invalid(lambda f: op("subscript", index=[1])(f, _TEN), ca.ArgumentError, "f.take"),
        Invalid(lambda f: f.subscript(_TEN, index=True), ca.ArgumentError, "True"),
    ],
    usage=Usage(_use_subscript, ARRAYS),
)

_SLICE_IN_DIM = OpRecord(
    "slice_in_dim",
    None,
    _slice_in_dim_cases,
    known=[Case("odd", op("slice_in_dim", start=1, stride=2), [_TEN], [1, 3, 5, 7, 9])],
    invalid=[
        Invalid(lambda f: f.slice_in_dim(_TEN, axis=1), ca.ShapeError, "out of range"),
        Invalid(lambda f: f.slice_in_dim(_TEN, start=-11), ca.ShapeError, "cut at -11:10"),
        Invalid(lambda f: f.slice_in_dim(_TEN, stop=11), ca.ShapeError, "cut at 0:11"),
        Invalid(lambda f: f.slice_in_dim(_TEN, start=5, stop=4), ca.ShapeError, "cut at 5:4"),
        Invalid(lambda f: f.slice_in_dim(_TEN, stride=0), ca.ShapeError, "at least 1"),
    ],
    usage=Usage(_use_slice_in_dim, ARRAYS),
)

_INDEX_IN_DIM = OpRecord(
    "index_in_dim",
    None,
    _index_in_dim_cases,
    known=[Case("column", op("index_in_dim", index=2, axis=1), [_GRID], [2, 6, 10])],
    invalid=[
        Invalid(lambda f: f.index_in_dim(_TEN, index=0, axis=1), ca.ShapeError, "out of range"),
        Invalid(lambda f: f.index_in_dim(_TEN, index=-11), ca.ShapeError, "expected -10 to 9"),
        Invalid(lambda f: op("index_in_dim", index=0.5)(f, _TEN), ca.ArgumentError, "an integer"),
    ],
    usage=Usage(_use_index_in_dim, ARRAYS),
)

_DYNAMIC_SLICE = OpRecord(
    "dynamic_slice",
    BITS,
    _dynamic_slice_cases,
    known=[
        Case("box", op("dynamic_slice", sizes=[2, 2]), [_GRID, *_starts(-1, 3)], [[2, 3], [6, 7]]),
        Case(
            "narrow-start",
            op("dynamic_slice", sizes=[1]),
            [np.arange(260), array(130, "uint8")],
            [130],
        ),
        Case("merged-slices", _slice_twice, [_TEN, *_starts(1, 5)], [3, 4]),
        Case("merged-slices-from-below", _slice_twice, [_TEN, *_starts(-3, 1)], [1, 2]),
        Case(
            "of-a-static-slice",
            lambda f, x, i: f.dynamic_slice(x[1:5], i, sizes=[2]),
            [_TEN, *_starts(5)],
            [3, 4],
        ),
        Case(
            "then-a-static-slice",
            lambda f, x, i: f.dynamic_slice(x, i, sizes=[4])[1:3],
            [_TEN, *_starts(9)],
            [7, 8],
        ),
        Case(
            "of-an-iota",
            lambda f, i: f.dynamic_slice(f.iota(shape=ca.Shape("int32", [300])), i, sizes=[1]),
            [array(2**32 + 5, "int64")],
            [299],
        ),
    ],
    invalid=[
        Invalid(lambda f: f.dynamic_slice(_TEN, 0, sizes=[1, 1]), ca.ShapeError, "1 entries"),
        Invalid(lambda f: f.dynamic_slice(_TEN, 0, sizes=[11]), ca.ShapeError, "at most 10"),
        Invalid(lambda f: f.dynamic_slice(_TEN, 0, sizes=[-1]), ca.ShapeError, "at least 0"),
        Invalid(lambda f: f.dynamic_slice(_TEN, sizes=[1]), ca.ShapeError, "got 0 starts"),
        Invalid(lambda f: f.dynamic_slice(_TEN, [0, 0], sizes=[1]), ca.ShapeError, "got 2 starts"),
        Invalid(lambda f: f.dynamic_slice(_TEN, [[0]], sizes=[1]), ca.ShapeError, "or one vector"),
        Invalid(lambda f: f.dynamic_slice(_TEN, 0.0, sizes=[1]), ca.DTypeError, "float32"),
        Invalid(
            lambda f: f.dynamic_slice(_GRID, np.int8(0), np.uint8(0), sizes=[1, 1]),
            ca.DTypeError,
            "one dtype",
        ),
    ],
    usage=Usage(_use_dynamic_slice, ARRAYS),
)

_DYNAMIC_UPDATE_SLICE = OpRecord(
    "dynamic_update_slice",
    BITS,
    _update_cases,
    known=[
        Case(
            "box",
            op("dynamic_update_slice"),
            [_GRID, array([[-1, -2]], "int32"), *_starts(-1, 3)],
            [[0, 1, -1, -2], [4, 5, 6, 7], [8, 9, 10, 11]],
        ),
        Case(
            "merged-updates",
            _update_inside_a_slice,
            [_TEN, *_starts(1, 5)],
            [0, 1, 2, -1, -2, 5, 6, 7, 8, 9],
        ),
        Case("twice", _update_twice, [_TEN, *_starts(99, 8)], [0, 1, 2, 3, 4, 5, 6, -1, -4, -3]),
        Case("read-back", _read_back, [_TEN, *_starts(9)], [7, -1, -2]),
        Case(
            "into-a-broadcast",
            lambda f, y, i: f.dynamic_update_slice(f.full(7, shape=ca.Shape("int32", [4])), y, i),
            [_TEN[1:3], array(2**64 - 1, "uint64")],
            [7, 7, 1, 2],
        ),
    ],
    invalid=[
        Invalid(lambda f: f.dynamic_update_slice(_TEN, 1, 0), ca.ShapeError, "rank 0"),
        Invalid(lambda f: f.dynamic_update_slice([1], [1, 2], 0), ca.ShapeError, "at most 1"),
        Invalid(lambda f: f.dynamic_update_slice(_TEN, np.ones(1), 0), ca.DTypeError, "one dtype"),
        Invalid(lambda f: f.dynamic_update_slice(_TEN, [1], 0, 0), ca.ShapeError, "got 2 starts"),
        Invalid(lambda f: f.dynamic_update_slice(_TEN, [1], True), ca.DTypeError, "bool"),
    ],
    usage=Usage(_use_dynamic_update_slice, ARRAYS),
)

RECORDS = [_SLICE, _SUBSCRIPT, _SLICE_IN_DIM, _INDEX_IN_DIM, _DYNAMIC_SLICE, _DYNAMIC_UPDATE_SLICE]
