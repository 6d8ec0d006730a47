"""Cases for conversions of values and of bits."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, DTypeLike, HostArray
from conformance_tests.bounds import BITS, EXACT
from conformance_tests.choices import Choices
from conformance_tests.helpers.moves import bit_patterns
from conformance_tests.inputs import LARGE, array, random, random_bits, special
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import Usage
from reference_backend.precision import narrow

INF, NAN = np.inf, np.nan
_FORMATS = [ml_dtypes.finfo(dtype) for dtype in dtypes.in_order(dtypes.ANY_FLOAT)]


def hard_values(dtype: DType) -> HostArray:
    """Values on and beside each kind of tie of every float, and the ends of every integer dtype."""
    if dtype in dtypes.COMPLEX:
        real = hard_values(dtypes.real_part(dtype))
        return np.hstack([special(dtype), np.stack([real, real[::-1]], -1).view(dtype)[:, 0]])
    if dtype == dtypes.bool_:
        return special(dtype)
    ties = [
        (1 << top) + (odd << (top - info.nmant - 1))
        for info, odd in itertools.product(_FORMATS, (1, 3))
        for top in range(info.nmant + 1, 64)
    ]
    marks = [sign * n for n in (*ties, *(1 << top for top in range(65))) for sign in (1, -1)]
    if dtype in dtypes.ANY_INTEGER:
        low, high = dtypes.lowest(dtype), dtypes.highest(dtype)
        near = {n + step for n in marks for step in (-1, 0, 1) if low <= n + step <= high}
        return np.array(sorted(near), dtype)
    edges = [0.5, 1.5, 7.5, 8.5, 127.5, 128.5, 255.5]
    for info in _FORMATS[:-1]:
        eps, tiny = float(info.eps), float(info.smallest_subnormal)
        overflow = float(info.max) + 2.0 ** (info.maxexp - 2) * eps
        edges += [1 + eps / 2, 1 + 1.5 * eps, tiny / 2, 1.5 * tiny, 2.5 * tiny, overflow]
    points = narrow(np.array([*marks, *edges, *np.negative(edges), INF], np.float64), dtype)
    bits = points.view(dtypes.unsigned_like(dtype))
    return np.hstack([special(dtype), np.unique([bits - 1, bits, bits + 1]).view(dtype)])


def _to_all(f: ca.Function, x: ca.Value) -> list[ca.Value]:
    return [f.convert(x, dtype=dtype) for dtype in dtypes.ORDERED]


def _there_and_back(f: ca.Function, x: ca.Value) -> list[ca.Value]:
    return [f.convert(y, dtype=x.dtype) for y in _to_all(f, x)]


def _convert_cases(dtype: DType) -> Iterator[Case]:
    usual = random(dtype, [999], low=-300, high=300)
    values = np.hstack([hard_values(dtype), usual, random_bits(dtype, [LARGE])])
    yield Case("to-all", _to_all, [values])
    yield Case("there-and-back", _there_and_back, [np.hstack([hard_values(dtype), usual])])
    yield Case("scalar", _to_all, [random(dtype, [])])
    yield Case("empty", _to_all, [random(dtype, [2, 0])])


def _converts(name: str, values: Any, source: DTypeLike, target: DTypeLike, expected: Any) -> Case:
    return Case(name, op("convert", dtype=target), [array(values, source)], expected)


def _convert_answers() -> Iterator[Case]:
    floats = [-1.9, 1.9, 300, -300, INF, -INF, NAN]
    yield _converts("saturates", floats, "float32", "int8", [-1, 1, 127, -128, 127, -128, 0])
    yield _converts("saturates-int4", floats, "float32", "int4", [-1, 1, 7, -8, 7, -8, 0])
    yield _converts("saturates-uint4", floats, "float16", "uint4", [0, 1, 15, 0, 15, 0, 0])
    ends = [2**63 - 1, -(2**63), 2**63 - 1024]
    yield _converts("saturates-int64", [2.0**63, -1e19, 2.0**63 - 1024], "float64", "int64", ends)
    yield _converts("saturates-uint64", [2.0**64, -1], "float32", "uint64", [2**64 - 1, 0])
    yield _converts("wraps", [300, -129, 128], "int32", "int8", [44, 127, -128])
    yield _converts("wraps-int4", [8, -9, 31], "int32", "int4", [-8, 7, -1])
    yield _converts("extends-sign", [-1, -8], "int4", "uint16", [65535, 65528])
    yield _converts("truth", [0, -0.0, 0.25, NAN], "float32", "bool", [False, False, True, True])
    yield _converts("truth-of-integers", [256, 0], "int32", "bool", [True, False])
    yield _converts("truth-of-complex", [1j, 0], "complex64", "bool", [True, False])
    yield _converts("real-part", [2.5 + 9j], "complex64", "int32", [2])
    overflowing = [464, 465, -INF]
    yield _converts("no-infinity", overflowing, "float32", "float8_e4m3fn", [448, NAN, NAN])
    yield _converts("overflows", [61439, 61440], "float32", "float8_e5m2", [57344, INF])
    # Each is just past a tie, on which it would land if it were rounded to a wider float first.
    for source, target, top, kept in [
        ("int32", "bfloat16", 30, 7),
        ("uint32", "bfloat16", 31, 7),
        ("int64", "bfloat16", 62, 7),
        ("int64", "float32", 62, 23),
        ("uint64", "float32", 63, 23),
        ("uint64", "complex64", 63, 23),
    ]:
        unit = 2 ** (top - kept)
        given = [2**top + unit // 2 + 1, 2**top + unit // 2]
        yield _converts(f"{source}-{target}-once", given, source, target, [2**top + unit, 2**top])
    for target, kept in [
        ("float16", 10),
        ("bfloat16", 7),
        ("float8_e4m3fn", 3),
        ("float8_e5m2", 2),
    ]:
        for source, least in [("float64", 52), ("float32", 23)]:
            tie = 1 + 2.0 ** (-kept - 1)
            name, rounded = f"{source}-{target}-once", [1 + 2.0**-kept, 1]
            yield _converts(name, [tie + 2.0**-least, tie], source, target, rounded)


def _bitcast_to_all(f: ca.Function, x: ca.Value) -> list[ca.Value]:
    """Every bitcast of `x`, which has a multiple of 16 elements."""
    x, results = f.as_value(x), []
    for dtype in dtypes.in_order(ca.OPS["bitcast"].dtypes):
        count = dtypes.bit_width(dtype) // dtypes.bit_width(x.dtype)
        grouped = f.reshape(x, dims=(-1, count)) if count > 1 else x
        results.append(f.bitcast(grouped, dtype=dtype))
    return results


def _bitcast_cases(dtype: DType) -> Iterator[Case]:
    yield Case("to-all", _bitcast_to_all, [bit_patterns(dtype, [259, 16])])
    yield Case("empty", _bitcast_to_all, [bit_patterns(dtype, [0, 16])])
    yield Case("from-scalar", op("bitcast", dtype="uint4"), [bit_patterns(dtype, [])])
    if (count := 64 // dtypes.bit_width(dtype)) > 1:
        yield Case("to-scalar", op("bitcast", dtype="float64"), [bit_patterns(dtype, [count])])


def _bitcasts(name: str, values: Any, source: DTypeLike, target: DTypeLike, expected: Any) -> Case:
    return Case(name, op("bitcast", dtype=target), [array(values, source)], expected)


def _reduced(*formats: tuple[int, int]) -> Callable[..., list[ca.Value]]:
    return lambda f, x: [
        f.reduce_precision(x, exponent_bits=exponent, mantissa_bits=mantissa)
        for exponent, mantissa in formats
    ]


def _reduce_precision_cases(dtype: DType) -> Iterator[Case]:
    values = np.hstack([hard_values(dtype), random(dtype, [999]), random_bits(dtype, [LARGE])])
    own = ml_dtypes.finfo(dtype)
    yield Case("usual", _reduced((5, 10), (8, 7), (4, 3), (5, 2), (8, 23)), [values])
    yield Case("fewest-bits", _reduced((1, 0), (2, 0), (2, 1), (own.nexp, 0)), [values])
    most = _reduced((own.nexp - 1, own.nmant), (own.nexp, own.nmant - 1), (99, 99))
    yield Case("most-bits", most, [values])
    yield Case("scalar", _reduced((4, 3)), [random(dtype, [])])
    yield Case("empty", _reduced((4, 3)), [random(dtype, [0, 2])])


def _promote_cases(dtype: DType) -> Iterator[Case]:
    others = [random(other, [3]) for other in ("int8", "bfloat16")]
    yield Case(
        "pairs",
        lambda f, x, *ys: [z for y in ys for z in f.promote(x, y)],
        [special(dtype), *others],
    )


def _promotes(name: str, inputs: list[HostArray], dtype: str, *expected: Any) -> Case:
    def have_dtype(*results: HostArray) -> bool:
        return all(x.dtype.name == dtype for x in results)

    return Case(name, lambda f, *xs: f.promote(*xs, 2), inputs, (*expected, 2), have_dtype)


def _reduce_precision(x: Any, exponent: Any, mantissa: Any) -> Callable[[ca.Function], object]:
    return lambda f: f.reduce_precision(x, exponent_bits=exponent, mantissa_bits=mantissa)


def _use_convert(c: Choices, x: ca.Value) -> Any:
    y = c.apply(x, dtype=c.dtype(dtypes.FLOAT if c.chance(0.4) else dtypes.ALL))
    return c.apply(y, dtype=x.dtype) if c.chance(0.2) else y


def _use_bitcast(c: Choices, x: ca.Value) -> Any:
    width = dtypes.bit_width(x.dtype)
    widths = {width} if c.chance(0.6) else {*range(width + 1), *(width * n for n in x.dims[-1:])}
    fitting = frozenset(d for d in ca.OPS[c.op].dtypes if dtypes.bit_width(d) in widths)
    return c.apply(x, dtype=c.dtype(fitting))


def _use_reduce_precision(c: Choices, x: ca.Value) -> Any:
    exponent, mantissa = c.pick((8, 5, 4, 11, 2, 1)), c.pick((7, 10, 23, 3, 2, 0, 52))
    return c.apply(x, exponent_bits=exponent, mantissa_bits=mantissa)


RECORDS = [
    OpRecord(
        "convert",
        EXACT,
        _convert_cases,
        known=list(_convert_answers()),
        invalid=[Invalid(lambda f: f.convert(1, dtype="float"), ca.DTypeError, "unknown dtype")],
        usage=Usage(_use_convert, is_elementwise=True),
    ),
    OpRecord(
        "bitcast",
        BITS,
        _bitcast_cases,
        known=[
            _bitcasts("same-width", [1, -0.0], "float32", "uint32", [0x3F800000, 1 << 31]),
            _bitcasts("narrower", [0x04030201], "uint32", "uint8", [[1, 2, 3, 4]]),
            _bitcasts("wider", [[0, 0x3F80]], "uint16", "float32", [1]),
            _bitcasts("to-4-bits", [0x21, 0xF3], "uint8", "int4", [[1, 2], [3, -1]]),
            _bitcasts("from-4-bits", [[1, 2], [-1, 3]], "int4", "uint8", [0x21, 0x3F]),
            _bitcasts("within-4-bits", [-1, -8, 7], "int4", "uint4", [15, 8, 7]),
        ],
        invalid=[
            Invalid(lambda f: f.bitcast(1, dtype="bool"), ca.DTypeError, "got bool"),
            Invalid(lambda f: f.bitcast([1, 2], dtype="complex64"), ca.DTypeError, "complex64"),
            Invalid(lambda f: f.bitcast([1, 2, 3], dtype="int64"), ca.ShapeError, "last axis of 2"),
            Invalid(lambda f: f.bitcast(1, dtype="int64"), ca.ShapeError, "last axis of 2"),
        ],
        usage=Usage(_use_bitcast, is_elementwise=True),
    ),
    OpRecord(
        "reduce_precision",
        EXACT,
        _reduce_precision_cases,
        known=[
            Case(
                "as-float16",
                _reduced((5, 10)),
                [array([INF, NAN, -0.0, 65519, 65520, 2**-14, -(2**-15)], "float64")],
                [INF, NAN, -0.0, 65504, INF, 2**-14, -0.0],
            ),
            Case("ties", _reduced((8, 2)), [array([1.125, 1.375, 1.875])], [1, 1.5, 2]),
            Case("no-mantissa", _reduced((8, 0)), [array([1.5, 3, 3.5, NAN])], [2, 2, 4, NAN]),
        ],
        invalid=[
            Invalid(
                _reduce_precision(1.0, 0, 3), ca.ShapeError, "exponent_bits must be at least 1"
            ),
            Invalid(
                _reduce_precision(1.0, 5, -1), ca.ShapeError, "mantissa_bits must be at least 0"
            ),
            Invalid(_reduce_precision(1.0, 5, 2.5), ca.ArgumentError, "must be an integer"),
        ],
        usage=Usage(_use_reduce_precision, is_elementwise=True),
    ),
    OpRecord(
        "promote",
        None,
        _promote_cases,
        known=[
            _promotes("unsigned", [array(-1, "int8"), array([3], "uint8")], "uint8", 255, 3),
            _promotes(
                "halves",
                [array(2049, "int64"), array(1e30, "bfloat16"), array(1, "float16")],
                "float32",
                2049,
                None,
                1,
            ),
        ],
        invalid=[
            Invalid(lambda f: f.promote(), ca.ArgumentError, "at least one"),
            Invalid(lambda f: f.promote(np.int8(1), 0.5), ca.DTypeError, "0.5 does not fit int8"),
        ],
        usage=Usage(lambda c, x: c.apply(x, c.partner(x, c.dtype())), is_elementwise=True),
    ),
]
