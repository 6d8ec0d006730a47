"""Cases for arithmetic on two operands."""

import cmath
import math
from collections.abc import Callable, Iterator
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.bounds import BITS, EXACT, Bound, Step, epsilon, ulp, ulps
from conformance_tests.helpers.arithmetic import (
    ROOM_TO_FLUSH,
    invalid_pairs,
    limits,
    selection_error,
    table,
)
from conformance_tests.inputs import (
    LARGE,
    array,
    binary_cases,
    random,
    random_bits,
    special,
    special_pairs,
)
from conformance_tests.records import Case, Invalid, OpRecord, op
from reference_backend.precision import narrow, wide

INF, NAN, PI = math.inf, math.nan, math.pi
MIN32, MAX32, MIN64 = -(2**31), 2**31 - 1, -(2**63)


def _complex_error(result: HostArray, count: Any) -> HostArray:
    """`count` ULPs of the magnitude, and what a part loses when its two terms underflow."""
    tiny, huge = limits(result.dtype)
    size = np.abs(wide(result))
    error = count * ulp(result) + tiny * (size < tiny / epsilon(result.dtype))
    return np.where(np.isfinite(result) & (size + error > huge), np.inf, error)


def _exact_unless_complex(count: float) -> Bound:
    def error(step: Step) -> Any:
        (result,) = step.results
        if result.dtype in dtypes.COMPLEX:
            return _complex_error(result, count)
        if result.dtype not in dtypes.FLOAT:
            return 0
        # A subnormal that would round up to the least normal number may be flushed first.
        return ROOM_TO_FLUSH * (np.abs(wide(result)) == limits(result.dtype)[0])

    return Bound(f"exact; complex: {count} ULPs of the magnitude, unless that overflows", error)


def _power_error(step: Step) -> Any:
    (x, y), (result,) = map(wide, step.operands), step.results
    if result.dtype not in dtypes.COMPLEX:
        return _REAL_POWER(step)
    # An error in the exponent y * log(x) is a relative error in the power.
    log, (_, huge) = np.log(x), limits(result.dtype)
    reach = np.abs(y) * (1 + np.where(np.isfinite(log), np.abs(log), PI))
    exponent, slack = y.real * log.real - y.imag * log.imag, 4 * epsilon(result.dtype) * reach
    most, least = np.exp(exponent + slack), np.exp(exponent - slack)
    undecided = (most > huge) & (least / 2 < huge)
    error = np.where(undecided, np.inf, _complex_error(result, 4) + most - np.exp(exponent))
    ordinary = np.isfinite(x) & np.isfinite(y) & (x != 0) & (x != 1) & (y != 0)
    error = np.where(ordinary & (undecided | np.isfinite(result)), error, 0)
    return np.where((reach > huge) & (x != 1), np.inf, error)


def _lerp_error(step: Step) -> Any:
    (start, end, weight), (result,) = map(wide, step.operands), step.results
    tiny, huge = limits(result.dtype)
    offset = np.abs(np.where(weight.real < 0.5, weight, weight - 1))
    half_way = offset * np.abs(end / 2 - start / 2)
    error = 8 * epsilon(dtypes.accumulator(result.dtype)) * half_way + 2 * tiny * (1 + offset)
    error = np.where(half_way > huge / 2, np.inf, error + ulp(result))
    moves = np.isfinite(start) & np.isfinite(end) & (offset > 0)
    return np.where(moves & (start != end), error, 0)


_REAL_POWER: Any = ulps(single=4, double=4).error
_SUM = Bound("exact, but for the sign of a zero", signed_zeros=False)
_SELECTION = Bound("exact", selection_error)
_POWER = Bound(
    "ULPs: 1 (16-bit), 4 (float32, float64); complex: 4 ULPs of the magnitude, after an error of "
    "4 eps |y| (1 + |log x|) in y log x, unless that product or the magnitude overflows",
    _power_error,
)
_LERP = Bound(
    "1 ULP, plus 4 eps times the distance from the nearer end, unless that overflows; "
    "exact at the ends",
    _lerp_error,
    signed_zeros=False,
)


def _cases(name: str, *more: Callable[[str, DType], Iterator[Case]]) -> Callable[..., Any]:
    """The usual cases of a binary op, then `more`."""

    def cases(dtype: DType) -> Iterator[Case]:
        yield from binary_cases(name)(dtype)
        # Unlike all-kinds, this is small enough to be a literal in every dtype.
        yield Case("special", op(name), [x[:1000] for x in special_pairs(dtype)])
        for extra in more:
            yield from extra(name, dtype)
        if dtype == dtypes.float32:
            yield from _shape_cases(name, dtype)
            yield _scalar_edges(name, dtype)

    return cases


def _shape_cases(name: str, dtype: DType) -> Iterator[Case]:
    def pair(first: list[int], second: list[int]) -> list[HostArray]:
        return [random(dtype, first, 0, low=0.25), random(dtype, second, 1)]

    yield Case("scalars", op(name), pair([], []))
    yield Case("high-rank", op(name), pair([2, 1, 3, 1, 2, 1, 2], [2, 1, 3, 1, 2, 1]))
    yield Case("axes-of-second", op(name, broadcast_axes=[0, -1]), pair([3, 4, 1], [3, 5]))
    yield Case("axes-of-first", op(name, broadcast_axes=[0]), pair([3], [3, 3]))
    yield Case("with-itself", lambda f, x: op(name)(f, x, x), [special(dtype)])


def _by_numbers(name: str, dtype: DType) -> Iterator[Case]:
    """Python numbers on either side, for which compilers have shortcuts."""
    if dtype == dtypes.bool_:
        return
    numbers: list[float] = [0, 1, 2, 3, 7]
    numbers += [-1, -2] * (dtype not in dtypes.UNSIGNED)
    numbers += [-0.0, 0.5, -0.5, INF, NAN] * (dtype in dtypes.FLOAT)

    def call(f: ca.Function, x: ca.Value) -> list[ca.Value]:
        return [op(name)(f, *pair) for n in numbers for pair in ((x, n), (n, x))]

    if dtype in (dtypes.int32, dtypes.uint8, dtypes.float32, dtypes.complex64):
        yield Case("by-numbers", call, [np.hstack([special(dtype), random(dtype, [67])])])


def _extremes(name: str, dtype: DType) -> Iterator[Case]:
    """Parts at both ends of the range, and operands of one size there."""
    if dtype in dtypes.COMPLEX:
        tiny, huge = limits(dtype)
        scales = np.array([4 * tiny, 1e3 * tiny, tiny**0.5, 1, huge**0.5, huge / 4.01])
        x = wide(random(dtype, [6, 6, 16], 0)) * scales[:, None, None]
        y = wide(random(dtype, [6, 6, 16], 1)) * scales[:, None]
        yield Case("extremes", op(name), [narrow(x, dtype), narrow(y, dtype)])


def _scalar_edges(name: str, dtype: DType) -> Case:
    """As constants, scalars reach a compiler's folder where vectors do not."""

    def call(f: ca.Function) -> list[ca.Value]:
        edges = [f.constant(x, dtype=dtype) for x in (0.0, -0.0, -1.0, INF, NAN)]
        return [op(name)(f, x, y) for x in edges for y in edges]

    return Case("scalar-edges", call)


def _near_underflow(name: str, dtype: DType) -> Iterator[Case]:
    if dtype in dtypes.FLOAT:
        x, y = (random("float64", [999], seed, low=-2, high=2) for seed in range(2))
        tiny = float(ml_dtypes.finfo(dtype).smallest_normal)
        second = np.stack([y * tiny, y, 1 / x, x])
        yield Case("near-underflow", op(name), [narrow(x * tiny, dtype), narrow(second, dtype)])


def _powers(name: str, dtype: DType) -> Iterator[Case]:
    if dtype in dtypes.INEXACT:
        whole = narrow(random("int32", [500], low=-40, high=40), dtype)
        yield Case("whole-powers", op(name), [random(dtype, [500]), whole])
    if dtype in dtypes.FLOAT:
        near_one = narrow(1 + epsilon(dtype) * random("float64", [500], low=-40, high=40), dtype)
        large = narrow(random("float64", [500], 1) / epsilon(dtype), dtype)
        yield Case("near-one", op(name), [near_one, large])


def _lerp_cases(dtype: DType) -> Iterator[Case]:
    call, weights = op("lerp"), random(dtype, [LARGE], 2, low=-0.5, high=1.5)
    yield Case("usual", call, [random(dtype, [LARGE], 0), random(dtype, [LARGE], 1), weights])
    edges = array([[0], [1], [0.5], [0.25], [0.75], [-1], [3], [INF], [NAN]], dtype)
    yield Case("special", call, [*special_pairs(dtype), edges])
    yield Case("any-bits", call, [random_bits(dtype, [999], seed) for seed in range(3)])
    yield Case("broadcast", call, [random(dtype, dims) for dims in ([3, 1, 5], [2, 1], [])])
    yield Case("empty", call, [random(dtype, dims) for dims in ([0, 3], [3], [1, 1])])


def _record(
    name: str, bound: Bound, known: list[Case], *more: Callable[[str, DType], Iterator[Case]]
) -> OpRecord:
    return OpRecord(name, bound, _cases(name, *more), known, invalid_pairs(name))


_ADD = _record(
    "add",
    _SUM,
    [
        table("add", "wraps", "int8", (127, 1, -128), (-128, -1, 127)),
        table("add", "past-2-to-53", "int64", (2**53, 1, 2**53 + 1)),
        table("add", "ties-to-even", "bfloat16", (256, 1, 256), (258, 1, 260), (INF, -INF, NAN)),
        Case(
            "axes",
            op("add", broadcast_axes=[0]),
            [array([[1, 2], [3, 4]]), array([10, 20])],
            [[11, 12], [23, 24]],
        ),
    ],
    _by_numbers,
)
_SUB = _record(
    "sub",
    _SUM,
    [
        table("sub", "wraps", "uint8", (0, 1, 255), (5, 3, 2)),
        table("sub", "floats", "float32", (1, 0.25, 0.75), (INF, INF, NAN)),
        Case(
            "axes",
            op("sub", broadcast_axes=[0]),
            [array([10, 20]), array([[1, 2], [3, 4]])],
            [[9, 8], [17, 16]],
        ),
    ],
    _by_numbers,
)
_MUL = _record(
    "mul",
    _exact_unless_complex(3),
    [
        table("mul", "wraps", "int32", (65536, 65536, 0), (MIN32, -1, MIN32), (MAX32, 2, -2)),
        table("mul", "signs", "float32", (-1, 0, -0.0), (-0.0, -2, 0), (0, INF, NAN)),
        table("mul", "complex", "complex64", (1 + 2j, 3 + 4j, -5 + 10j)),
    ],
    _by_numbers,
    _extremes,
    _near_underflow,
)
_DIV = _record(
    "div",
    _exact_unless_complex(6),
    [
        table("div", "truncates", "int32", (-7, 2, -3), (7, -2, -3), (-7, -2, 3), (8, 2, 4)),
        table("div", "by-zero", "int32", (7, 0, -1), (0, 0, -1), (MIN32, -1, MIN32)),
        table("div", "unsigned", "uint8", (7, 0, 255), (128, 255, 0)),
        table("div", "past-2-to-53", "int64", (2**62 + 3, 2, 2**61 + 1), (MIN64, -1, MIN64)),
        table("div", "floats", "float32", (1, -0.0, -INF), (0, 0, NAN), (-1, INF, -0.0)),
        Case("by-equal-scalar", op("div"), [array([41, 82]), array(41)], [1, 2]),
        Case("by-huge-scalar", op("div"), [array([3e38, -3e38]), array(3e38)], [1, -1]),
        table(
            "div",
            "complex",
            "complex64",
            (-5 + 10j, 3 + 4j, 1 + 2j),
            (3e38 + 3e38j, 3e38 - 3e38j, 1j),
            (2e-38 + 2e-38j, 4e-38 + 2e-38j, 0.6 + 0.2j),
            (1, complex(INF, INF), 0),
        ),
        table("div", "complex-huge", "complex128", (1e308 + 1e308j, 1e308 - 1e308j, 1j)),
    ],
    _by_numbers,
    _extremes,
    _near_underflow,
)
_REM = _record(
    "rem",
    EXACT,
    [
        table("rem", "sign-of-dividend", "int32", (-7, 2, -1), (7, -2, 1), (-7, -2, -1)),
        table("rem", "by-zero", "int32", (7, 0, 7), (-7, 0, -7), (MIN32, -1, 0)),
        table("rem", "past-2-to-53", "uint64", (2**64 - 1, 10, 5)),
        table("rem", "floats", "float32", (-5.5, 2, -1.5), (-4, 2, -0.0), (2.0**100, 3, 1)),
        table("rem", "not-finite", "float32", (1, 0, NAN), (INF, 2, NAN), (2, INF, 2)),
    ],
    _by_numbers,
    _near_underflow,
)
_POW = _record(
    "pow",
    _POWER,
    [
        table("pow", "wraps", "int32", (2, 31, MIN32), (2, 64, 0), (0, 0, 1), (-3, 3, -27)),
        table("pow", "negative", "int8", (2, -1, 0), (0, -1, 0), (-1, -3, -1), (-1, -128, 1)),
        table("pow", "large", "uint64", (3, 2**63 + 77, pow(3, 2**63 + 77, 2**64))),
        table("pow", "floats", "float32", (9, 0.5, 3), (-2, 3, -8), (-8, 0.5, NAN)),
        table("pow", "ones", "float32", (NAN, 0, 1), (1, NAN, 1), (-1, INF, 1)),
        table("pow", "edges", "float32", (-0.0, -1, -INF), (-0.0, 0.5, 0), (-INF, 0.5, INF)),
        table(
            "pow",
            "complex",
            "complex128",
            (1j, 1j, math.exp(-PI / 2)),
            (1 + 1j, 2, 2j),
            (-4, 0.5, 2j),
            (0, 0, 1),
            (0, 2 + 1j, 0),
            (-1e200, 2 + 200j, cmath.exp((2 + 200j) * cmath.log(-1e200))),
        ),
    ],
    _by_numbers,
    _extremes,
    _powers,
    _near_underflow,
)
_MAXIMUM = _record(
    "maximum",
    _SELECTION,
    [
        table("maximum", "nan", "float32", (NAN, 1, NAN), (INF, -NAN, NAN), (1, 2, 2)),
        table("maximum", "zeros", "float32", (-0.0, 0, 0), (0, -0.0, 0), (-0.0, -0.0, -0.0)),
        table("maximum", "unsigned", "uint64", (2**63, 1, 2**63)),
    ],
    _by_numbers,
    _near_underflow,
)
_MINIMUM = _record(
    "minimum",
    _SELECTION,
    [
        table("minimum", "nan", "float32", (NAN, 1, NAN), (-INF, -NAN, NAN), (1, 2, 1)),
        table("minimum", "zeros", "float32", (-0.0, 0, -0.0), (0, -0.0, -0.0), (0, 0, 0)),
        table("minimum", "lowest", "int64", (MIN64, 1, MIN64)),
    ],
    _by_numbers,
    _near_underflow,
)
_ATAN2 = _record(
    "atan2",
    ulps(single=4, double=4),
    [
        table("atan2", "quadrants", "float64", (1, 1, PI / 4), (-2, -2, -3 * PI / 4)),
        table("atan2", "zeros", "float32", (0, -0.0, PI), (-0.0, -1, -PI), (-0.0, 0, -0.0)),
        Case("origin", op("atan2"), [array(0), array(-0.0)], PI),
        table("atan2", "infinite", "float32", (INF, -INF, 3 * PI / 4), (-1, INF, -0.0)),
    ],
    _by_numbers,
)
_NEXT_AFTER = _record(
    "next_after",
    # As with ops that move data, a backend may not flush subnormals here.
    BITS,
    [
        table("next_after", "one", "float32", (1, 2, 1 + 2**-23), (1, 0, 1 - 2**-24), (1, 1, 1)),
        table("next_after", "zeros", "float16", (0, -0.0, -0.0), (-0.0, 0, 0), (0, -1, -(2**-24))),
        table("next_after", "ends", "float16", (65504, INF, INF), (-INF, 0, -65504)),
        table(
            "next_after",
            "subnormals",
            "float64",
            (0, 5e-324, 5e-324),
            (-5e-324, 1, -0.0),
            (5e-324, 2e-323, 1e-323),
        ),
    ],
)
_LERP_RECORD = OpRecord(
    "lerp",
    _LERP,
    _lerp_cases,
    known=[
        table("lerp", "between", "float32", (10, 20, 0.25, 12.5), (10, 20, -1, 0), (1, 2, 3, 4)),
        table("lerp", "ends", "float32", (1e8, 1, 1, 1), (1, 1e8, 0, 1), (0.1, 0.1, 0.3, 0.1)),
        table("lerp", "far-apart", "float64", (-1e308, 1e308, 0.75, 5e307)),
        table("lerp", "complex", "complex64", (1, 1 + 2j, 1j, -1)),
    ],
    invalid=[
        Invalid(lambda f: f.lerp(array(0), array(1), np.ones(1)), ca.DTypeError, "one dtype"),
        Invalid(lambda f: f.lerp([0.0, 1.0], 1.0, [0.0] * 3), ca.ShapeError, "cannot broadcast"),
    ],
)

RECORDS = [
    *(_ADD, _SUB, _MUL, _DIV, _REM, _POW),
    *(_MAXIMUM, _MINIMUM, _ATAN2, _NEXT_AFTER, _LERP_RECORD),
]
