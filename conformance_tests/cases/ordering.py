"""Cases for sorts."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from conformance_tests.bounds import BITS
from conformance_tests.choices import Choices
from conformance_tests.helpers.index_inputs import awkward_bits
from conformance_tests.inputs import LARGE, array, random, special
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage

_TINY = 1e-45
_MIXED = array([np.nan, 0.0, _TINY, -np.nan, -0.0, np.inf, -_TINY, 0.0, -np.inf])
_RISING = [8, 6, 4, 1, 7, 2, 5, 0, 3]
_FALLING = [0, 3, 5, 2, 1, 7, 4, 6, 8]


def _all_kinds(dtype: ca.DType) -> Any:
    return np.hstack([special(dtype), awkward_bits(dtype, [LARGE]), special(dtype)])


def _sort_cases(name: str) -> Callable[[ca.DType], Iterator[Case]]:
    def cases(dtype: ca.DType) -> Iterator[Case]:
        yield Case("all-kinds", op(name), [_all_kinds(dtype)])
        yield Case("descending", op(name, descending=True), [_all_kinds(dtype)])
        yield Case("middle-axis", op(name, axis=1), [awkward_bits(dtype, [3, 17, 5])])
        if dtype in (dtypes.float32, dtypes.int4):
            yield Case("one-element", op(name), [awkward_bits(dtype, [3, 1])])
            yield Case("empty-lines", op(name), [awkward_bits(dtype, [2, 0])])
            yield Case("no-lines", op(name), [awkward_bits(dtype, [0, 2])])
            yield Case("rank-32", op(name, axis=0), [awkward_bits(dtype, [5] + [1] * 30 + [2])])
            yield Case(
                "then-sliced",
                lambda f, x: op(name, descending=True)(f, x)[:, :5],
                [awkward_bits(dtype, [2, 99])],
            )

    return cases


def _top_k_cases(dtype: ca.DType) -> Iterator[Case]:
    yield Case("all-kinds", op("top_k", k=LARGE - 9), [_all_kinds(dtype)])
    yield Case("few-with-ties", op("top_k", k=16), [random("int32", [3, LARGE]).astype(dtype)])
    yield Case("middle-axis", op("top_k", k=9, axis=1), [awkward_bits(dtype, [3, 17, 5])])
    if dtype in (dtypes.float32, dtypes.int32):
        yield Case("vocabulary", op("top_k", k=50), [random(dtype, [2, 50_257])])
        yield Case("one", op("top_k", k=1), [awkward_bits(dtype, [9, 8])])
        yield Case("all", op("top_k", k=33), [awkward_bits(dtype, [2, 33])])
        yield Case("none", op("top_k", k=0), [awkward_bits(dtype, [2, 3])])
        yield Case("empty-lines", op("top_k", k=0), [awkward_bits(dtype, [2, 0])])
        yield Case("no-lines", op("top_k", k=2), [awkward_bits(dtype, [0, 3])])
    if dtype in dtypes.FLOAT:
        near_zero = np.array([0.0, -0.0, -1] * 400, dtype)
        near_zero[700:702] = np.nextafter(near_zero[:1], np.array([1, -1], dtype))
        yield Case("zeros-and-subnormals", op("top_k", k=8), [near_zero])


def _by(comparator: Callable[..., Any], axis: int = -1) -> Callable[..., Any]:
    return lambda f, *operands: f.sort_by(comparator, *operands, axis=axis)


def _first_is_less(f: ca.Function, a: ca.Value, b: ca.Value, *others: ca.Value) -> ca.Value:
    return a < b


def _lexicographic(f: ca.Function, a: ca.Value, b: ca.Value, c: ca.Value, d: ca.Value) -> ca.Value:
    return f.where(a == b, c > d, a < b)


def _by_table(f: ca.Function, indices: ca.Value, table: ca.Value) -> ca.Value:
    return f.sort_by(lambda f, a, b: f.take(table, a) < f.take(table, b), indices)


def _by_distance(f: ca.Function, x: ca.Value, centre: ca.Value) -> ca.Value:
    return f.sort_by(lambda f, a, b: abs(a - centre) < abs(b - centre), x)


def _sort_by_cases(dtype: ca.DType) -> Iterator[Case]:
    keys, x = random("int32", [3, 37]), awkward_bits(dtype, [3, 37])
    order = np.argsort(keys, kind="stable")
    moved = np.take_along_axis(x, order, -1)
    yield Case(
        "carried",
        _by(lambda f, _a, _b, a, b: a < b),
        [x, keys],
        (moved, np.sort(keys)),
        check=lambda y, _: dtype in dtypes.INT4 or y.tobytes() == moved.tobytes(),
    )
    if dtype not in dtypes.COMPLEX:
        yield Case("total-order", _by(lambda f, a, b: f.greater(a, b, total_order=True)), [x])
        yield Case(
            "two-keys", _by(_lexicographic, 0), [keys.T.astype(dtype), random(dtype, [37, 3])]
        )
    if dtype in dtypes.FLOAT:
        # Subnormals may tie with zero, so their places are open, but they must all come out.
        near_zero = np.tile(special(dtype)[~np.isnan(special(dtype))], 9)
        yield Case(
            "keeps-subnormals",
            lambda f, x: f.sort(
                f.bitcast(_by(_first_is_less)(f, x), dtype=dtypes.signed_like(dtype))
            ),
            [near_zero],
            check=lambda y: np.array_equal(y, np.sort(near_zero.view(y.dtype))),
        )
    if dtype == dtypes.float32:
        zeros = array([0.0, -0.0, 1, -0.0, 0.0, -1] * 9)
        yield Case("zeros-tie", _by(_first_is_less), [zeros], np.sort(zeros, kind="stable"))
        yield Case("long", _by(_first_is_less), [random("int8", [LARGE]), random(dtype, [LARGE])])
        yield Case("one-element", _by(_first_is_less), [x[:, :1]])
        yield Case("empty-lines", _by(_first_is_less), [x[:, :0]])
        yield Case("no-lines", _by(_first_is_less), [x[:0]])
        yield Case("all-tie", _by(lambda f, a, b: False), [x], x)
        by_zeta = _by(lambda f, a, b: f.zeta(2.0, a) < f.zeta(2.0, b))
        yield Case("special-function", by_zeta, [array([2, 5, 1, 3])], [5, 3, 2, 1])
        branching = _by(lambda f, a, b: f.cond(a < b, lambda f: True, lambda f: False))
        yield Case("branching", branching, [random(dtype, [2, 7])])


def _too_long(name: str, **attributes: Any) -> Invalid:
    def call(f: ca.Function) -> object:
        return op(name, **attributes)(f, f.full(0, shape=ca.Shape("int8", [2**31])))

    return Invalid(call, ca.ShapeError, "less than 2**31")


def _refusals(name: str) -> list[Invalid]:
    return [
        Invalid(lambda f: op(name)(f, 1), ca.ShapeError, "a scalar has no axes"),
        Invalid(lambda f: op(name, axis=1)(f, [1]), ca.ShapeError, "out of range"),
        Invalid(lambda f: op(name, descending=1)(f, [1]), ca.ArgumentError, "True or False"),
        _too_long(name),
    ]


def _with_effects(f: ca.Function, a: ca.Value, b: ca.Value) -> ca.Value:
    f.outfeed(a, callback=print)
    return a < b


def _use_sort_by(c: Choices, x: ca.Value) -> Any:
    # Only the total order is a strict weak order on floats that may be NaN.
    name, total_order = c.pick(("less", "greater")), x.dtype in dtypes.ANY_FLOAT
    others = [c.operand(c.dtype(), x.dims) for _ in range(c.between(0, 2))]
    return c.apply(
        lambda f, a, b, *_: getattr(f, name)(a, b, total_order=total_order),
        x,
        *others,
        axis=c.axis(x),
    )


def _use_top_k(c: Choices, x: ca.Value) -> Any:
    axis = c.axis(x)
    size = x.dims[axis]
    return c.apply(x, k=min(size, c.pick((1, c.size(), c.between(0, size)))), axis=axis)


_SORTING = Usage(lambda c, x: c.apply(x, axis=c.axis(x), descending=c.chance()), ARRAYS)

RECORDS = [
    OpRecord(
        "sort",
        BITS,
        _sort_cases("sort"),
        known=[
            Case("rising", op("sort"), [_MIXED], _MIXED[_RISING]),
            Case("falling", op("sort", descending=True), [_MIXED], _MIXED[_FALLING]),
        ],
        invalid=_refusals("sort"),
        usage=_SORTING,
    ),
    OpRecord(
        "argsort",
        BITS,
        _sort_cases("argsort"),
        known=[
            Case("rising", op("argsort"), [_MIXED], _RISING),
            Case("falling", op("argsort", descending=True), [_MIXED], _FALLING),
            Case(
                "past-float64",
                op("argsort", descending=True),
                [array([2**53, -(2**63), 2**53 + 1], "int64")],
                [2, 0, 1],
            ),
        ],
        invalid=_refusals("argsort"),
        usage=_SORTING,
    ),
    OpRecord(
        "top_k",
        BITS,
        _top_k_cases,
        known=[Case("mixed", op("top_k", k=7), [_MIXED], (_MIXED[_FALLING[:7]], _FALLING[:7]))],
        invalid=[
            Invalid(lambda f: f.top_k(1, k=1), ca.ShapeError, "a scalar has no axes"),
            Invalid(lambda f: f.top_k([1], k=2), ca.ShapeError, "expected at most 1"),
            Invalid(lambda f: f.top_k([1], k=-1), ca.ShapeError, "at least 0"),
            _too_long("top_k", k=1),
        ],
        usage=Usage(_use_top_k, ARRAYS),
    ),
    OpRecord(
        "sort_by",
        BITS,
        _sort_by_cases,
        known=[
            Case(
                "two-keys",
                _by(_lexicographic),
                [array([2, 1, 2, 1], "int8"), array([5, 6, 7, 3])],
                ([1, 1, 2, 2], [6, 3, 7, 5]),
            ),
            Case("outer-scalar", _by_distance, [array([1, 9, 4, 6, 5]), array(5)], [5, 4, 6, 1, 9]),
            Case("outer-table", _by_table, [np.arange(4), array([7, 3, 7, 1])], [3, 1, 0, 2]),
        ],
        invalid=[
            Invalid(_by(_first_is_less), ca.ArgumentError, "no operands"),
            Invalid(lambda f: f.sort_by(_first_is_less, [1], [1, 2]), ca.ShapeError, "equal sizes"),
            Invalid(lambda f: f.sort_by(_first_is_less, [1], axis=1), ca.ShapeError, "of range"),
            Invalid(lambda f: f.sort_by(_lexicographic, [1]), ca.ArgumentError, "and 2 values"),
            Invalid(lambda f: f.sort_by(lambda f, a, b: a, [1]), ca.DTypeError, "expected bool[]"),
            Invalid(lambda f: f.sort_by(_with_effects, [1]), ca.ArgumentError, "has effects"),
        ],
        usage=Usage(_use_sort_by, ARRAYS),
    ),
]
