"""Cases for parameters, constants and filled arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.bounds import BITS, EXACT
from conformance_tests.helpers.moves import bit_patterns
from conformance_tests.inputs import LARGE, array, special
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage

_PAIR = ca.Shape("int8", (2,))


def _assorted(dtype: DType) -> list[HostArray]:
    """Arrays that a compiler stores in different ways."""
    repeated = np.broadcast_to(bit_patterns(dtype, []), [5])
    zeros = np.array([0, -0.0, 0]).astype(dtype)
    sizes: list[list[int]] = [[], [0, 2], [3, 5], [5, LARGE]]
    nearly = np.where(np.arange(LARGE) == LARGE - 2, *np.array([1, 0]).astype(dtype))
    return [special(dtype), repeated, zeros, nearly, *[bit_patterns(dtype, dims) for dims in sizes]]


def _parameter_cases(dtype: DType) -> Iterator[Case]:
    yield Case("returned", lambda f, *values: values, _assorted(dtype))
    if dtype == dtypes.float32:
        yield Case("twice-and-never", lambda f, x, y: (y, y), _assorted(dtype)[:2])


def _declare_twice(_: ca.Function) -> None:
    f = ca.Builder()  # One of its own, since it is left with a parameter.
    f.parameter("x", _PAIR)
    f.parameter("x", _PAIR)


def _constant_cases(dtype: DType) -> Iterator[Case]:
    arrays = _assorted(dtype)
    yield Case("assorted", lambda f: [f.constant(x) for x in arrays], expected=tuple(arrays))
    x, y = (bit_patterns(dtype, [1, 1], seed) for seed in (1, 2))
    yield Case("folded", lambda f: f.where([True], x, y), expected=x)


def _constant(name: str, value: Any, dtype: str | None, expected: HostArray) -> Case:
    def has_dtype(result: HostArray) -> bool:
        return result.dtype == expected.dtype

    return Case(name, lambda f: f.constant(value, dtype), expected=expected, check=has_dtype)


def _iota_cases(dtype: DType) -> Iterator[Case]:
    # The first is long enough for 16-bit integers to wrap, and for float16 to overflow.
    for name, dims, axis in [
        ("long", [70001], 0),
        ("middle", [2, 300, 3], -2),
        ("empty", [2**40, 0], 0),
    ]:
        yield Case(name, op("iota", shape=ca.Shape(dtype, dims), axis=axis))
    yield Case("single", op("iota", shape=ca.Shape(dtype, [1, 4])))

    def used(f: ca.Function) -> list[ca.Value]:
        # A compiler may reason about an iota as if it never wrapped or rounded.
        counts = f.iota(shape=ca.Shape(dtype, [2100]))
        return [f.convert(counts, dtype="float32"), counts[2040:], counts == counts[::-1]]

    yield Case("used", used)


def _iota_at(dtype: str, size: int, start: int, expected: list[float]) -> Case:
    def call(f: ca.Function) -> ca.Value:
        return f.iota(shape=ca.Shape(dtype, [size]))[start : start + len(expected)]

    return Case(f"{dtype}-at-{start}", call, expected=expected)


def _full_cases(dtype: DType) -> Iterator[Case]:
    def call(f: ca.Function, fill: ca.Value) -> list[ca.Value]:
        return [f.full(fill, shape=ca.Shape(dtype, dims)) for dims in ([3, 67], [], [0, 2])]

    yield Case("sizes", call, [bit_patterns(dtype, [])])


RECORDS = [
    OpRecord(
        "parameter",
        BITS,
        _parameter_cases,
        known=[Case("in-order", lambda f, x, y: (y, x), [array(1), array([2])], ([2], 1))],
        invalid=[
            Invalid(lambda f: f.parameter("", _PAIR), ca.ArgumentError, "not empty"),
            Invalid(lambda f: op("parameter")(f, "x", (2,)), ca.ArgumentError, "expected a Shape"),
            Invalid(_declare_twice, ca.ArgumentError, "already"),
        ],
        usage=None,
    ),
    OpRecord(
        "constant",
        BITS,
        _constant_cases,
        known=[
            _constant("list", [1, 2], "uint8", array([1, 2], "uint8")),
            _constant("default-float", [1, 0.5], None, array([1, 0.5], "float32")),
            _constant("default-integer", 7, None, array(7, "int32")),
            _constant("large", [2**64 - 1, 1], "uint64", array([2**64 - 1, 1], "uint64")),
            _constant("rounds-once", 2**60 + 2**36 + 1, "float32", array(2**60 + 2**37)),
            _constant("past-64-bits", -(2**80) - 2**56 - 1, "float32", array(-(2.0**80) - 2**57)),
        ],
        invalid=[
            Invalid(lambda f: f.constant(300, "int8"), ca.DTypeError, "300 does not fit int8"),
            Invalid(lambda f: f.constant(0.5, "int8"), ca.DTypeError, "0.5 does not fit int8"),
            Invalid(lambda f: f.constant(1e5, "float16"), ca.DTypeError, "does not fit float16"),
            Invalid(lambda f: f.constant(1j, "float32"), ca.DTypeError, "does not fit float32"),
            Invalid(lambda f: f.constant("one"), ca.ArgumentError, "expected numbers"),
            Invalid(lambda f: f.constant([[1], [2, 3]]), ca.ArgumentError, "cannot read"),
        ],
        usage=None,
    ),
    OpRecord(
        "iota",
        EXACT,
        _iota_cases,
        known=[
            Case("rows", op("iota", shape=ca.Shape("int32", (2, 3))), expected=[[0], [1]]),
            _iota_at("int8", 130, 127, [127, -128, -127]),
            _iota_at("bfloat16", 261, 256, [256, 256, 258, 260, 260]),
            _iota_at("bfloat16", 2**24 + 2**16 + 2, 2**24 + 2**16, [2**24, 2**24 + 2**17]),
            _iota_at("float16", 65521, 65519, [65504, np.inf]),
        ],
        invalid=[
            Invalid(op("iota", shape=_PAIR, axis=1), ca.ShapeError, "out of range"),
            Invalid(op("iota", shape=ca.Shape("int32")), ca.ShapeError, "a scalar has no axes"),
            Invalid(op("iota", shape=(2,)), ca.ArgumentError, "expected a Shape"),
        ],
        usage=Usage(lambda c, x: c.apply(shape=x.shape, axis=c.axis(x)), ARRAYS),
    ),
    OpRecord(
        "full",
        None,
        _full_cases,
        known=[Case("number", lambda f: f.full(-7, shape=_PAIR), expected=[-7, -7])],
        invalid=[
            Invalid(lambda f: f.full([1, 2], shape=_PAIR), ca.ShapeError, "expected a scalar"),
            Invalid(lambda f: f.full(np.int32(1), shape=_PAIR), ca.DTypeError, "expected int8"),
            Invalid(lambda f: f.full(300, shape=_PAIR), ca.DTypeError, "300 does not fit"),
            Invalid(lambda f: op("full", shape=(2,))(f, 1), ca.ArgumentError, "expected a Shape"),
        ],
        usage=Usage(lambda c, x: c.apply(c.operand(x.dtype), shape=x.shape)),
    ),
    OpRecord(
        "full_like",
        None,
        lambda dtype: [Case("one", lambda f, x: f.full_like(x, 1), [special(dtype)], 1)],
        known=[Case("value", op("full_like"), [array([1, 2]), array(-0.0)], [-0.0, -0.0])],
        invalid=[
            Invalid(lambda f: f.full_like([1], [1]), ca.ShapeError, "expected a scalar"),
            Invalid(lambda f: f.full_like([1], 0.5), ca.DTypeError, "0.5 does not fit"),
        ],
        usage=Usage(lambda c, x: c.apply(x, c.operand(x.dtype))),
    ),
    OpRecord(
        "zeros_like",
        None,
        lambda dtype: [Case("special", op("zeros_like"), [special(dtype)], 0)],
        known=[Case("not-a-product", op("zeros_like"), [array([-1, np.inf, np.nan])], [0, 0, 0])],
        usage=Usage(lambda c, x: c.apply(x)),
    ),
    OpRecord(
        "identity",
        None,
        lambda dtype: [Case("bits", op("identity"), [bit_patterns(dtype, [67])])],
        known=[Case("same", op("identity"), [array([-0.0, 2])], [-0.0, 2])],
    ),
]
