"""Cases for scatters."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.scattering import MODE_DTYPES
from conformance_tests.bounds import Bound, Step, epsilon, sum_error, ulp
from conformance_tests.choices import Choices
from conformance_tests.helpers.index_inputs import awkward_bits, index_extremes
from conformance_tests.helpers.usages import draw_indexed_windows
from conformance_tests.inputs import LARGE, array, random, random_bits, special_pairs
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import Usage
from reference_backend.precision import wide


def _error(step: Step) -> Any:
    (x, indices, updates), (result,), mode = step.operands, step.results, step.attributes["mode"]

    def scattered(mode: str, term: Callable[[HostArray], Any]) -> HostArray:
        attributes = {**step.attributes, "mode": mode}
        return np.asarray(step.kernel(term(x), indices, term(updates), **attributes))

    def size(x: HostArray) -> HostArray:
        return np.nan_to_num(np.abs(wide(x)), nan=0, posinf=0)

    if mode in ("min", "max") or (mode in ("add", "mul") and x.dtype not in dtypes.INEXACT):
        return 0
    count = scattered("add", lambda x: np.ones(x.shape)) - 1
    if mode == "add":
        return np.where(count > 0, sum_error(result, scattered("add", size), count + 1), 0)
    if mode != "mul":
        return np.where(count > 1, np.inf, 0)
    kept_in = dtypes.accumulator(x.dtype)
    info = ml_dtypes.finfo(kept_in)
    largest = scattered("mul", lambda x: np.maximum(size(x), 1))
    smallest = scattered("mul", lambda x: np.where(size(x) > 0, np.minimum(size(x), 1), 1))
    # The lesser part of a complex number underflows, and may matter, before its magnitude does.
    least = float(info.smallest_normal) * (4 / float(info.eps) if x.dtype in dtypes.COMPLEX else 1)
    leaves_range = (largest > float(info.max) / 2) | (smallest < least)
    roundings = count * (2 if x.dtype in dtypes.COMPLEX else 1)
    error = np.where(count > 0, roundings * epsilon(kept_in) * size(result) + ulp(result), 0)
    return np.where(leaves_range & (roundings > 1), np.inf, error)


_BOUND = Bound(
    "An element with no update, integer arithmetic, min and max: exact. add: as a sum of the "
    "element and its updates. mul: 1 ULP, plus a relative epsilon of the accumulator for each "
    "update (2 if complex), unless a partial product can overflow or underflow. set and regions: "
    "exact with one update; with several, the result of any order",
    _error,
    signed_zeros=lambda attributes: attributes["mode"] in ("set", "min", "max"),
)


def _scatter(
    mode: Any, offset: list[int], collapsed: list[int], indexed: list[int], **more: Any
) -> Callable[..., Any]:
    axes = {"offset_axes": offset, "collapsed_axes": collapsed, "indexed_axes": indexed}
    return op("scatter", mode=mode, **axes, **more)


def _elements(mode: Any) -> Callable[..., Any]:
    return _scatter(mode, [], [0], [0])


def _rows(mode: Any) -> Callable[..., Any]:
    return _scatter(mode, [1], [0], [0])


def _at(*starts: int) -> HostArray:
    return array(starts, "int32")[:, None]


def _indices(*dims: int, high: int) -> HostArray:
    return random("int32", dims, low=-1, high=high)


def _same_bits(x: HostArray, y: HostArray) -> HostArray:
    if x.dtype in dtypes.INT4:
        return np.asarray(x == y)
    return np.asarray(x.view(f"V{x.itemsize}") == y.view(f"V{y.itemsize}"))


def _each_from_one_update(
    x: HostArray, indices: HostArray, updates: HostArray, result: HostArray
) -> bool:
    """The rule of a "set" of rows, bit for bit."""
    for place, row in enumerate(result):
        sources = updates[indices[:, 0] == place]
        if not _same_bits(sources if len(sources) else x[place, None], row).any(axis=0).all():
            return False
    return True


def _set_rows(name: str, mode: Any, *inputs: HostArray) -> Case:
    return Case(name, _rows(mode), inputs, check=functools.partial(_each_from_one_update, *inputs))


def _few_rows(mode: str, dtype: ca.DType) -> Case:
    """So few updates that a backend may treat them apart. The other rows must keep their bits."""
    x, at = awkward_bits(dtype, [999, 5]), _at(7, 998, 7, 999, -1, 7, 0)
    x[[0, 7, 998]] = random(dtype, [3, 5])
    others = np.delete(np.arange(999), [0, 7, 998])
    return Case(
        f"{mode}-few-rows",
        _rows(mode),
        [x, at, random(dtype, [7, 5])],
        check=lambda result: bool(_same_bits(result[others], x[others]).all()),
    )


def _cases(dtype: ca.DType) -> Iterator[Case]:
    x, updates = awkward_bits(dtype, [9, 33]), awkward_bits(dtype, [7, 33])
    at = _at(3, 9, 0, 3, -1, 8, 3)
    yield _set_rows("set-rows", "set", x, at, updates)
    yield _set_rows("set-one-row", "set", x, at[:1], updates[:1])
    if dtype == dtypes.float32:
        old, new = (random(dtype, [LARGE, 3], seed) for seed in (0, 1))
        yield _set_rows("set-many-rows", "set", old, _indices(LARGE, 1, high=LARGE), new)
    yield _set_rows(
        "region-moves-rows", lambda f, a, b: f.where(f.equal(a, a), b, b), x, at, updates
    )
    for mode in ("add", "mul", "min", "max"):
        if dtype in MODE_DTYPES[mode]:
            operands = random(dtype, [9, 33]), _indices(20, 1, high=9), random(dtype, [20, 33])
            yield Case(f"{mode}-rows", _rows(mode), operands)
            if dtype in (dtypes.float32, dtypes.int32):
                at, many = _indices(LARGE, 1, high=1031), random(dtype, [LARGE, 3])
                wide_rows = random(dtype, [7, 1031]), _at(3, 6, 3), random(dtype, [3, 1031])
                yield Case(f"{mode}-wide-rows", _rows(mode), wide_rows)
                yield Case(f"{mode}-many-rows", _rows(mode), [random(dtype, [1031, 3]), at, many])
            if dtype in dtypes.FLOAT:
                yield _few_rows(mode, dtype)
            if dtype in dtypes.FLOAT or mode in ("add", "mul"):
                first, second = special_pairs(dtype)
                yield Case(
                    f"{mode}-special", _elements(mode), [first, _at(*range(len(first))), second]
                )
    if dtype in (dtypes.float32, dtypes.complex64):
        operands = (
            random_bits(dtype, [3000]),
            _indices(5000, 1, high=3000),
            random_bits(dtype, [5000]),
        )
        yield Case("add-all-magnitudes", _elements("add"), operands)
        yield Case("mul-all-magnitudes", _elements("mul"), operands)
    if dtype in dtypes.ANY_INTEGER:
        yield from _index_cases(dtype)
    if dtype in (dtypes.float16, dtypes.bfloat16):
        for size in (3, 2**21):
            ones = [np.zeros(size, dtype), np.ones((4096, 1), np.int32), np.ones(4096, dtype)]
            yield Case(
                f"counts-in-float32-of-{size}",
                lambda f, *a: _elements("add")(f, *a)[:3],
                ones,
                [0, 4096, 0],
            )
    if dtype in (dtypes.int32, dtypes.float16):
        yield from _geometry_cases(dtype)
    if dtype in (dtypes.int32, dtypes.float32, dtypes.bfloat16):
        yield from _region_cases(dtype)


def _index_cases(dtype: ca.DType) -> Iterator[Case]:
    starts = index_extremes(dtype)[:, None]

    def alone(f: ca.Function, x: ca.Value, at: ca.Value) -> list[ca.Value]:
        return [_scatter("add", [0], [], [0])(f, x, at[i], [1, 2]) for i in range(len(starts))]

    table, rows = np.zeros((300, 259), np.int8), np.ones((len(starts), 259), np.int8)
    yield Case("as-rows", _rows("add"), [table, starts, rows])
    for size in (260, 70_000):
        x, each = np.zeros(size, np.int8), np.zeros((len(starts), size), np.int8)
        for row, start in zip(each, map(int, starts[:, 0]), strict=True):
            if 0 <= start <= size - 2:
                row[start : start + 2] = 1, 2
        together = [x, starts, np.tile(array([1, 2], "int8"), (len(starts), 1))]
        yield Case(f"as-indices-into-{size}", _scatter("add", [1], [], [0]), together, each.sum(0))
        yield Case(f"as-one-index-into-{size}", alone, [x, starts], tuple(each))


def _geometry_cases(dtype: ca.DType) -> Iterator[Case]:
    def case(name: str, call: Any, dims: list[int], at: HostArray, updates: list[int]) -> Case:
        return Case(name, call, [random(dtype, dims), at, random(dtype, updates, 1)])

    batch = {"operand_batch_axes": [2, 0], "index_batch_axes": [0, 2]}
    windows, at = _scatter("add", [0, 3], [], [3, 1], **batch), _indices(3, 4, 2, 2, high=5)
    yield case("batched-windows", windows, [2, 5, 3, 7], at, [2, 3, 4, 3, 2])
    crossed = _scatter("add", [], [2], [2], operand_batch_axes=[0, 1], index_batch_axes=[1, 0])
    yield case("crossed-batches", crossed, [3, 3, 4], _indices(3, 3, 1, high=4), [3, 3])
    lines, at = _scatter("add", [1], [1], [1], **batch), _indices(3, 4, 2, 1, high=2)
    yield case("batched-few-lines", lines, [2, 700, 3, 4], at, [3, 2, 4, 2])
    pairs = _scatter("add", [], [0, 1], [1, 0])
    yield case("many", pairs, [5, 7], _indices(LARGE, 2, high=7), [LARGE])
    at = array([[0, 1], [50, 0], [-1, 2], [49, 1], [0, 1]], "int32")
    yield case("few-just-out-of-bounds", pairs, [50, 50], at, [5])
    around = array([[i, j] for i in range(-1, 5) for j in range(-1, 6)], "int32")
    for name, indexed in {"rows": [0, 1], "columns": [1, 0]}.items():
        call = _scatter("add", [], [0, 1], indexed)
        yield case(f"all-around-by-{name}", call, [3, 4], around, [len(around)])
    runs = [_at(start, start + 1, start + 2) for start in (-1, 2, 5)]
    yield Case(
        "known-runs",
        lambda f, x, updates: [_rows("add")(f, x, run, updates) for run in runs],
        [random(dtype, [7, 2]), random(dtype, [3, 2])],
    )
    yield case("sliding", _scatter("add", [1], [], [0]), [4000], _at(0, 1, 3997, 3998, -1), [5, 3])
    yield case("one-start", pairs, [5, 7], array([6, 4], "int32"), [])
    yield case("no-entries", _scatter("add", [1], [0], []), [2, 5], _indices(3, 0, high=0), [3, 4])
    corner = _scatter("add", [], [0, 1], [])
    yield case("no-entries-or-window", corner, [3, 3], _indices(3, 3, 0, high=0), [3, 3])
    yield case("of-a-scalar", _scatter("add", [], [], []), [], _indices(3, 0, high=0), [3])
    yield case("no-starts", _rows("add"), [3, 2], _indices(0, 1, high=0), [0, 2])
    yield case("of-empty", _rows("add"), [0, 2], _at(0), [1, 2])
    yield case("all-dropped", _rows("max"), [3, 2], _at(3, -1), [2, 2])
    yield case("whole-but-dropped", _scatter("set", [1], [], [0]), [3], _at(1), [1, 3])
    hinted = _scatter("add", [], [0], [0], indices_are_sorted=True)
    yield case("false-hint", hinted, [6], _at(5, 0, 5, 3), [4])
    deep, dims = _scatter("add", [*range(1, 32)], [3], [3, 30]), [1, 2, 2, 3] + [1] * 26 + [4, 2]
    yield case("rank-32", deep, dims, _indices(3, 2, high=2), [3, 1, 1, 2] + [1] * 26 + [2, 2])


def _region_cases(dtype: ca.DType) -> Iterator[Case]:
    """Each region subtracts twice the update. Small whole numbers are exact in any order."""
    x, updates = (random("int32", dims).astype(dtype) for dims in ([4, 3], [6, 3]))
    at, expected = _at(2, 4, 0, 2, -1, 2), wide(x).copy()
    np.subtract.at(expected, [2, 0, 2, 2], 2 * wide(updates[[0, 2, 3, 5]]))

    def captures(f: ca.Function, x: ca.Value, at: ca.Value, updates: ca.Value) -> Any:
        factors = f.constant([1, 2], dtype)
        return _rows(lambda f, a, b: a - b * factors[1])(f, x, at, updates)

    def branches(f: ca.Function, a: ca.Value, b: ca.Value) -> ca.Value:
        return f.cond(b < 0, lambda f: a + abs(b) * 2, lambda f: a - b - b)

    calls = {
        "": _rows(lambda f, a, b: a - b * 2),
        "-captures": captures,
        "-branches": _rows(branches),
    }
    for name, call in calls.items():
        yield Case(
            f"region{name}", call, [x, at, updates], check=lambda y: np.array_equal(y, expected)
        )


def _refused(
    says: str,
    error: type[ca.ComputeError] = ca.ShapeError,
    *,
    x: Any = ((0, 0), (0, 0), (0, 0)),
    indices: Any = ((0,),),
    updates: Any = ((1, 1),),
    **changes: Any,
) -> Invalid:
    rows = {"offset_axes": [1], "collapsed_axes": [0], "indexed_axes": [0]}
    return Invalid(lambda f: op("scatter", **rows | changes)(f, x, indices, updates), error, says)


def _with_effects(f: ca.Function, current: ca.Value, update: ca.Value) -> ca.Value:
    f.outfeed(update, callback=print)
    return current


_THREE = [array([1, 2, 3]), _at(2, 0, 2, 3, -1), array([4, -5, 6, 7, 8])]


def _use_scatter(c: Choices, x: ca.Value) -> Any:
    if c.is_like_a_model():  # The gradient of an embedding.
        places = c.operand(dtypes.int32, [c.size(), 1], (-1, x.dims[0]))
        rows = c.operand(x.dtype, [places.dims[0], *x.dims[1:]])
        first: dict[str, Any] = {"collapsed_axes": [0], "indexed_axes": [0]}
        return c.apply(x, places, rows, mode="add", offset_axes=range(1, x.rank), **first)
    indices, _, dims, axes = draw_indexed_windows(c, x)
    modes: list[Any] = [mode for mode, allowed in MODE_DTYPES.items() if x.dtype in allowed]
    if x.dtype in ca.OPS["bitwise_xor"].dtypes:
        modes.append(lambda f, current, update: current ^ update)
    return c.apply(x, indices, c.operand(x.dtype, dims), mode=c.pick(modes), **axes)


RECORDS = [
    OpRecord(
        "scatter",
        _BOUND,
        _cases,
        known=[
            Case("add", _elements("add"), _THREE, [-4, 2, 13]),
            Case("mul", _elements("mul"), _THREE, [-5, 2, 72]),
            Case("min", _elements("min"), _THREE, [-5, 2, 3]),
            Case("max", _elements("max"), _THREE, [1, 2, 6]),
            Case("usual-region", _elements(lambda f, a, b: b + a), _THREE, [-4, 2, 13]),
            Case(
                "xor-region",
                _elements(lambda f, a, b: a ^ b),
                [array([1, 2], "uint8"), _at(1, 1, 0), array([4, 10, 1], "uint8")],
                check=lambda result: result.tolist() == [0, 12],
            ),
            Case(
                "partly-outside-is-dropped",
                _scatter("set", [1], [], [0]),
                [array([0, 0, 0, 0, 0]), _at(4, 1, -1), array([[1, 2], [3, 4], [5, 6]])],
                [0, 3, 4, 0, 0],
            ),
            Case(
                "nan-wins",
                _elements("max"),
                [array([np.nan, 1, 1]), _at(0, 1, 1), array([5, np.nan, 5])],
                [np.nan, np.nan, 1],
            ),
            Case(
                "not-regrouped-with-a-sum",
                lambda f, x, at, updates, y: _elements("add")(f, x, at, updates) + y,
                [array([1e8, 0]), _at(0, 1), array([-1e8, 0]), array([1, 1])],
                check=lambda result: result.tolist() == [1, 1],
            ),
        ],
        invalid=[
            _refused("one dtype", ca.DTypeError, x=np.ones((3, 2)), updates=array([[1, 1]])),
            _refused("indices has dtype", ca.DTypeError, indices=[[0.0]]),
            _refused("indices is a scalar", indices=0),
            _refused("each start has 2 entries", indices=[[0, 0]]),
            _refused("out of range", indexed_axes=[2]),
            _refused("names an axis twice", collapsed_axes=[0, 0]),
            _refused("neither indexed nor", operand_batch_axes=[0], index_batch_axes=[0]),
            _refused("holds the starts", operand_batch_axes=[1], index_batch_axes=[1]),
            _refused("sizes [2] and [1]", operand_batch_axes=[1], index_batch_axes=[0]),
            _refused("updates has rank 1; expected 2", updates=[1, 1]),
            _refused("offset_axes must have 1", offset_axes=[0, 1]),
            _refused("increasing", updates=[[[1]]], offset_axes=[2, 1], collapsed_axes=[]),
            _refused("outside offset_axes", updates=[[1, 1], [1, 1]]),
            _refused("expected at most 2", updates=[[1, 1, 1]]),
            _refused("'set', 'add'", ca.ArgumentError, mode="sum"),
            _refused("'add' got bool", ca.DTypeError, x=[[True]], updates=[[True]], mode="add"),
            _refused("'max' got complex64", ca.DTypeError, updates=[[1j, 1j]], mode="max"),
            _refused("expected int32[]", ca.DTypeError, mode=lambda f, a, b: a < b),
            _refused("has effects", ca.ArgumentError, mode=_with_effects),
        ],
        usage=Usage(_use_scatter, range(1, 7)),
    )
]
