"""Cases for the parts of complex numbers."""

import math
from collections.abc import Callable, Iterator

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType
from conformance_tests.bounds import BITS, EXACT
from conformance_tests.helpers.elementary import sign_bit_case
from conformance_tests.inputs import array, binary_cases, special_pairs, unary_cases
from conformance_tests.records import Case, Invalid, OpRecord, op

NUMBERS = array([1 + 2j, complex(-0.0, math.inf), complex(-math.inf, 0.0)], "complex64")


def part_cases(name: str) -> Callable[[DType], Iterator[Case]]:
    """The cases of an op that takes complex numbers apart."""

    def cases(dtype: DType) -> Iterator[Case]:
        if dtype in dtypes.FLOAT & ca.OPS["complex"].dtypes:
            yield Case(
                "of-joined", lambda f, x, y: op(name)(f, f.complex(x, y)), special_pairs(dtype)
            )
        yield from unary_cases(name)(dtype)

    return cases


def conj_cases(dtype: DType) -> Iterator[Case]:
    yield from part_cases("conj")(dtype)
    if dtype in dtypes.COMPLEX:
        yield sign_bit_case("conj", dtype, np.conj)


RECORDS = [
    OpRecord(
        "real",
        BITS,
        part_cases("real"),
        known=[
            Case("complex", op("real"), [NUMBERS], [1, -0.0, -math.inf]),
            Case("float", op("real"), [array([-0.0, 2])], [-0.0, 2]),
        ],
    ),
    OpRecord(
        "imag",
        BITS,
        part_cases("imag"),
        known=[
            Case("complex", op("imag"), [NUMBERS], [2, math.inf, 0]),
            Case("float", op("imag"), [array([-1, math.inf, math.nan])], 0),
        ],
    ),
    OpRecord(
        "conj",
        EXACT,
        conj_cases,
        known=[
            Case(
                "complex",
                op("conj"),
                [NUMBERS],
                [1 - 2j, complex(-0.0, -math.inf), complex(-math.inf, -0.0)],
            ),
            Case("float", op("conj"), [array([-0.0, 2])], [-0.0, 2]),
        ],
    ),
    OpRecord(
        "complex",
        BITS,
        binary_cases("complex"),
        known=[
            Case(
                "infinite-parts",
                op("complex"),
                [array([1, -0.0, -math.inf]), array([2, math.inf, 0])],
                NUMBERS,
            ),
            Case(
                "broadcast-axes",
                op("complex", broadcast_axes=[0]),
                [array([[1, 2], [3, 4]]), array([5, 6])],
                [[1 + 5j, 2 + 5j], [3 + 6j, 4 + 6j]],
            ),
        ],
        invalid=[
            Invalid(
                lambda f: f.complex(np.float32(1), array(1, "float64")),
                ca.DTypeError,
                "expected one dtype",
            ),
            Invalid(lambda f: f.complex([1.0, 2.0], [1.0, 2.0, 3.0]), ca.ShapeError, "broadcast"),
            Invalid(
                lambda f: f.complex([[1.0]], [1.0], broadcast_axes=[0, 1]),
                ca.ShapeError,
                "broadcast_axes",
            ),
        ],
    ),
]
