"""Cases for logic, shifts and counts of bits."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType
from conformance_tests.bounds import EXACT
from conformance_tests.inputs import LARGE, array, binary_cases, random, random_bits, unary_cases
from conformance_tests.records import Case, Invalid, OpRecord, op

_TRUTHS = [array([0, 0, 1, 1], "bool"), array([0, 1, 0, 1], "bool")]


def _refusals(name: str, dtype: str) -> list[Invalid]:
    def call(y: Any, **attributes: Any) -> Callable[[ca.Function], object]:
        return lambda f: op(name, **attributes)(f, np.ones((2, 3), dtype), y)

    return [
        Invalid(call(np.ones(3, "uint16")), ca.DTypeError, "expected one dtype"),
        Invalid(call(np.ones(2, dtype)), ca.ShapeError, "cannot broadcast"),
        Invalid(call(np.ones(2, dtype), broadcast_axes=(0, 1)), ca.ShapeError, "broadcast_axes"),
        Invalid(call(300), ca.DTypeError, "300 does not fit"),
    ]


def _logical(name: str, table: list[int]) -> OpRecord:
    columns = [array([[0, 1], [0, 1]], "bool"), array([0, 1], "bool")]
    known = [
        Case("table", op(name), _TRUTHS, table),
        Case("placed", op(name, broadcast_axes=[0]), columns, [table[:2], table[2:]]),
    ]
    return OpRecord(name, None, binary_cases(name), known, _refusals(name, "bool"))


def _bitwise(name: str, table: list[int], expected: list[int]) -> OpRecord:
    known = [
        Case("table", op(name), _TRUTHS, table),
        Case("signed", op(name), [array([12, -1], "int8"), array([10, -128], "int8")], expected),
    ]
    return OpRecord(name, EXACT, binary_cases(name), known, _refusals(name, "int8"))


def _shift(name: str, signed: list[int], unsigned: list[int]) -> OpRecord:
    def cases(dtype: DType) -> Iterator[Case]:
        yield from binary_cases(name)(dtype)
        width = dtypes.bit_width(dtype)
        counts = random(dtype, [LARGE], low=-2, high=2 * width + 1)
        yield Case("every-count", op(name), [random_bits(dtype, [LARGE]), counts])

    known = [
        Case("signed", op(name), [array(-7, "int8"), array([0, 1, 7, 8, -1], "int8")], signed),
        Case("unsigned", op(name), [array(129, "uint8"), array([1, 8, 255], "uint8")], unsigned),
    ]
    return OpRecord(name, EXACT, cases, known, _refusals(name, "int8"))


def _count(name: str, narrow: list[int], wide: list[int]) -> OpRecord:
    def cases(dtype: DType) -> Iterator[Case]:
        yield from unary_cases(name)(dtype)
        powers = np.ones((), dtype) << np.arange(dtypes.bit_width(dtype), dtype=dtype)
        yield Case("every-place", op(name), [np.stack([powers, powers - 1, ~powers])])

    known = [
        Case("int8", op(name), [array([0, 1, 96, -1, -128], "int8")], narrow),
        Case("uint64", op(name), [array([0, 2**63 - 1, 2**64 - 1], "uint64")], wide),
    ]
    return OpRecord(name, EXACT, cases, known)


RECORDS = [
    _logical("logical_and", [0, 0, 0, 1]),
    _logical("logical_or", [0, 1, 1, 1]),
    _logical("logical_xor", [0, 1, 1, 0]),
    OpRecord(
        "logical_not",
        None,
        unary_cases("logical_not"),
        known=[Case("table", op("logical_not"), _TRUTHS[:1], [1, 1, 0, 0])],
    ),
    _bitwise("bitwise_and", [0, 0, 0, 1], [8, -128]),
    _bitwise("bitwise_or", [0, 1, 1, 1], [14, -1]),
    _bitwise("bitwise_xor", [0, 1, 1, 0], [6, 127]),
    OpRecord(
        "bitwise_not",
        EXACT,
        unary_cases("bitwise_not"),
        known=[
            Case("table", op("bitwise_not"), _TRUTHS[:1], [1, 1, 0, 0]),
            Case("unsigned", op("bitwise_not"), [array([0, 5], "uint8")], [255, 250]),
        ],
    ),
    _shift("shift_left", [-7, -14, -128, 0, 0], [2, 0, 0]),
    _shift("shift_right_logical", [-7, 124, 1, 0, 0], [64, 0, 0]),
    _shift("shift_right_arithmetic", [-7, -4, -1, -1, -1], [192, 255, 255]),
    _count("clz", [8, 7, 1, 0, 0], [64, 1, 0]),
    _count("popcount", [0, 1, 2, 8, 1], [0, 63, 64]),
]
