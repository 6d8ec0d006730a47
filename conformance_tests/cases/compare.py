"""Cases for comparisons, and for choices made by them."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.bounds import BITS, EXACT, Bound
from conformance_tests.choices import Choices
from conformance_tests.helpers.arithmetic import selection_error
from conformance_tests.helpers.moves import bit_patterns
from conformance_tests.inputs import LARGE, array, random, special, special_pairs
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import Usage

INF, NAN = np.inf, np.nan
_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")

# float32 in total order: -NaN twice, -inf, -1, a subnormal, -0, and the same with a plus sign.
_MAGNITUDES = array([0, 1, 0x3F800000, 0x7F800000, 0x7F800001, 0x7FC00000], "uint32")
_LADDER = np.hstack([_MAGNITUDES[::-1] | 1 << 31, _MAGNITUDES]).view(np.float32)


def _mixed_pairs(dtype: DType) -> list[HostArray]:
    """Every pair of special values, then bit patterns against others and against themselves."""
    (x, y), same = special_pairs(dtype), bit_patterns(dtype, [99])
    return [
        np.hstack([z, bit_patterns(dtype, [LARGE], seed), same]) for seed, z in enumerate((x, y))
    ]


def _use_compare(c: Choices, x: ca.Value) -> Any:
    total_order = c.chance(0.3) and x.dtype not in dtypes.COMPLEX
    return c.apply(*c.shuffled([x, c.partner(x)]), total_order=total_order)


def _use_where(c: Choices, x: ca.Value) -> Any:
    y = c.partner(x)
    if c.chance(0.4):  # A compiler may take this for a maximum, or for one of its operands.
        return c.apply(getattr(c.f, c.pick(_COMPARISONS))(x, y), *c.shuffled([x, y]))
    return c.apply(c.partner(x, dtypes.bool_), *c.shuffled([x, y]))


def _comparison(name: str, holds: Callable[[Any, Any], Any]) -> OpRecord:
    def against_itself(f: ca.Function, x: ca.Value) -> Any:
        return op(name)(f, x, x)

    def cases(dtype: DType) -> Iterator[Case]:
        yield Case("all-kinds", op(name), _mixed_pairs(dtype))
        if dtype in dtypes.ANY_FLOAT or dtype == dtypes.int4:
            yield Case("total-order", op(name, total_order=True), _mixed_pairs(dtype))
        yield Case("scalars", op(name), [random(dtype, [], seed) for seed in (0, 1)])
        if dtype in (dtypes.float32, dtypes.int4):
            yield Case("itself", against_itself, [special(dtype)])
            yield Case("empty", op(name), [random(dtype, [0, 3]), random(dtype, [1, 3])])
            placed = op(name, broadcast_axes=[0], total_order=True)
            yield Case("placed", placed, [random(dtype, [3, 5]), random(dtype, [3])])

    def among_all(label: str, x: HostArray, ranks: Any, **attributes: bool) -> Case:
        expected = [[holds(a, b) for b in ranks] for a in ranks]
        return Case(label, op(name, **attributes), [x[:, None], x], expected)

    def refuse(x: Any, y: Any, **attributes: Any) -> Callable[[ca.Function], object]:
        return lambda f: op(name, **attributes)(f, x, y)

    floats, large = [-INF, -1, -0.0, 0.0, 2, NAN], [2**63 - 1, 2**63, 2**63 + 1]
    known = [
        among_all("floats", array(floats), floats),
        among_all("total-order", _LADDER, range(_LADDER.size), total_order=True),
        among_all("uint64", array(large, "uint64"), large),
        among_all("int4", array([-8, -1, 7], "int4"), [-8, -1, 7]),
        among_all("bool", special("bool"), [False, True]),
    ]
    invalid = [
        Invalid(refuse(np.int8(1), np.uint8(1)), ca.DTypeError, "expected one dtype"),
        Invalid(refuse([1, 2], [1, 2, 3]), ca.ShapeError, "cannot broadcast"),
        Invalid(refuse([[1]], [1], broadcast_axes=[2]), ca.ShapeError, "out of range"),
        Invalid(refuse(1j, 1j, total_order=True), ca.DTypeError, "no total order"),
        Invalid(refuse(1, 1, total_order="yes"), ca.ArgumentError, "True or False"),
    ]
    usage = Usage(_use_compare, is_elementwise=True)
    return OpRecord(name, EXACT, cases, known, invalid, usage)


def _where_cases(dtype: DType) -> Iterator[Case]:
    for name, *shapes in [
        ("large", [LARGE], [LARGE], [LARGE]),
        ("broadcast", [3, 1, 1], [17, 1], [5]),
        ("scalar-condition", [], [33], [33]),
        ("scalars", [], [], []),
        ("empty", [0, 1], [2], []),
    ]:
        branches = [bit_patterns(dtype, dims, seed) for seed, dims in enumerate(shapes[1:])]
        yield Case(name, op("where"), [random("bool", shapes[0]), *branches])


def _clamp_cases(dtype: DType) -> Iterator[Case]:
    call, values = op("clamp"), special(dtype)
    yield Case("all-triples", call, [values[:, None, None], values[:, None], values])
    yield Case("scalar-ends", call, [random(dtype, [LARGE]), array(0, dtype), array(1, dtype)])
    yield Case("scalars", call, [random(dtype, [], seed) for seed in range(3)])
    yield Case("empty", call, [random(dtype, dims) for dims in ([0, 2], [2], [])])


RECORDS = [
    _comparison("equal", operator.eq),
    _comparison("not_equal", operator.ne),
    _comparison("less", operator.lt),
    _comparison("less_equal", operator.le),
    _comparison("greater", operator.gt),
    _comparison("greater_equal", operator.ge),
    OpRecord(
        "where",
        BITS,
        _where_cases,
        known=[
            Case(
                "broadcast",
                op("where"),
                [array([[1], [0]], "bool"), array([1, INF]), array(-0.0)],
                [[1, INF], [-0.0, -0.0]],
            )
        ],
        invalid=[
            Invalid(lambda f: f.where([1, 0], 1, 2), ca.DTypeError, "condition has dtype int32"),
            Invalid(lambda f: f.where(True, np.int8(1), np.uint8(1)), ca.DTypeError, "one dtype"),
            Invalid(lambda f: f.where([True] * 2, [1, 2, 3], 0), ca.ShapeError, "cannot broadcast"),
        ],
        usage=Usage(_use_where, is_elementwise=True),
    ),
    OpRecord(
        "clamp",
        Bound("as `maximum`, and then `minimum`", selection_error),
        _clamp_cases,
        known=[
            Case("ends", lambda f, x: f.clamp(x, -1, 2), [array([-5, 1, 5], "int8")], [-1, 1, 2]),
            Case("crossed", lambda f, x: f.clamp(x, 3, 1), [array([0, 2, 4])], 1),
            Case("nan", op("clamp"), list(np.where(np.eye(3), NAN, array(1))), NAN),
            Case("low-zero", lambda f, x: f.clamp(x, 0.0, 1), [array([-0.0, 0.0])], 0.0),
            Case("high-zero", lambda f, x: f.clamp(x, -1, -0.0), [array([-0.0, 0.0])], -0.0),
        ],
        invalid=[
            Invalid(lambda f: f.clamp(np.int8(1), np.uint8(0), 2), ca.DTypeError, "one dtype"),
            Invalid(lambda f: f.clamp(np.int8(1), 0, 300), ca.DTypeError, "300 does not fit"),
            Invalid(lambda f: f.clamp([1, 2], 0, [1, 2, 3]), ca.ShapeError, "cannot broadcast"),
        ],
    ),
]
