"""Cases for reshapes, transposes and reversals."""

from typing import Any

import numpy as np

import compute_api as ca
from conformance_tests.bounds import BITS
from conformance_tests.choices import Choices
from conformance_tests.helpers.moves import TABLE, move_cases, refusal
from conformance_tests.helpers.usages import use_reshape
from conformance_tests.records import Case, OpRecord, op
from conformance_tests.usage import ARRAYS, MATRICES, Usage


def _use_collapse(c: Choices, x: ca.Value) -> Any:
    first = c.between(0, x.rank - 2)
    return c.apply(x, axes=tuple(range(first, c.between(first + 2, x.rank))))


RECORDS = [
    OpRecord(
        "reshape",
        BITS,
        move_cases(
            "reshape",
            ([3, 35, 41], {"dims": (-1, 7, 5)}),
            ([], {"dims": (1, 1)}),
            ([1, 1], {"dims": ()}),
            ([0, 3], {"dims": (5, -1)}),
        ),
        known=[Case("row-major", op("reshape", dims=(-1, 2)), [TABLE], [[1, 2], [3, 4], [5, 6]])],
        invalid=[
            refusal("reshape", "holds 4 elements; expected 6", dims=4),
            refusal("reshape", "at most one -1", dims=(-1, -1)),
            refusal("reshape", "no one size for the -1", dims=(-1, 4)),
            refusal("reshape", "no one size for the -1", dims=(-1, 0)),
            refusal("reshape", "at least -1", dims=(-2, -3)),
            refusal("reshape", "past the limit", dims=(6, *[1] * 32)),
            refusal("reshape", "must be an integer", ca.ArgumentError, dims=[6.0]),
        ],
        usage=Usage(use_reshape),
    ),
    OpRecord(
        "collapse",
        None,
        move_cases(
            "collapse", ([2, 3, 5, 2], {"axes": (1, -2)}), ([], {}), ([2, 0, 3], {"axes": (0, 1)})
        ),
        known=[
            Case("all", op("collapse"), [TABLE], [1, 2, 3, 4, 5, 6]),
            Case("leading", op("collapse", axes=(0, 1)), [TABLE[:, :, None]], np.c_[1:7]),
        ],
        invalid=[
            refusal("collapse", "neighbours in increasing order", axes=(1, 0)),
            refusal("collapse", "neighbours", x=np.zeros((2, 2, 2)), axes=(0, 2)),
            refusal("collapse", "one or more", axes=()),
            refusal("collapse", "out of range", axes=(1, 2)),
        ],
        usage=Usage(_use_collapse, MATRICES),
    ),
    OpRecord(
        "squeeze",
        None,
        move_cases("squeeze", ([1, 3, 1, 5], {}), ([1, 0, 1], {"axes": -1}), ([1], {})),
        known=[Case("one-axis", op("squeeze", axes=1), [TABLE[:, None]], TABLE)],
        invalid=[
            refusal("squeeze", "axis 0 has size 2; expected 1", axes=0),
            refusal("squeeze", "out of range", axes=2),
            refusal("squeeze", "twice", x=np.zeros(1), axes=(0, -1)),
        ],
        usage=Usage(lambda c, x: c.apply(x)),
    ),
    OpRecord(
        "expand_dims",
        None,
        move_cases("expand_dims", ([3, 5], {"axes": (-1, 1)}), ([], {"axes": 0})),
        known=[Case("middle", op("expand_dims", axes=1), [TABLE], [[[1, 2, 3]], [[4, 5, 6]]])],
        invalid=[
            refusal("expand_dims", "out of range", axes=3),
            refusal("expand_dims", "twice", axes=(0, -4)),
        ],
        usage=Usage(lambda c, x: c.apply(x, axes=c.between(0, x.rank)), range(8)),
    ),
    OpRecord(
        "transpose",
        BITS,
        move_cases(
            "transpose",
            ([67, 65], {}),
            ([2, 3, 1, 5, 2, 3, 2], {"axes": (3, -1, 0, 2, 5, 1, 4)}),
            ([17, 3, 33], {"axes": (0, 2, 1)}),
            ([3, 5, 17], {"axes": (1, 0, 2)}),
            ([0, 3], {}),
            ([], {}),
        ),
        known=[
            Case("matrix", op("transpose"), [TABLE], [[1, 4], [2, 5], [3, 6]]),
            Case(
                "cycle",
                op("transpose", axes=(2, 0, 1)),
                [TABLE[None]],
                [[[1, 4]], [[2, 5]], [[3, 6]]],
            ),
        ],
        invalid=[
            refusal("transpose", "each of the 2 axes once", axes=[0]),
            refusal("transpose", "twice", axes=(0, 0)),
            refusal("transpose", "out of range", axes=(0, 2)),
        ],
        usage=Usage(lambda c, x: c.apply(x, axes=c.shuffled(range(x.rank))[::-1]), MATRICES),
    ),
    OpRecord(
        "swap_axes",
        None,
        move_cases("swap_axes", ([2, 3, 5], {}), ([2, 3, 5], {"axes": (-1, 0)})),
        known=[Case("last-two", op("swap_axes"), [TABLE[None]], [[[1, 4], [2, 5], [3, 6]]])],
        invalid=[
            refusal("swap_axes", "2 entries", axes=[0]),
            refusal("swap_axes", "twice", axes=(1, -1)),
            refusal("swap_axes", "out of range", x=np.zeros(3)),
        ],
        usage=Usage(lambda c, x: c.apply(x, axes=c.shuffled(range(x.rank))[:2]), MATRICES),
    ),
    OpRecord(
        "reverse",
        BITS,
        move_cases(
            "reverse",
            ([67, 65], {}),
            ([3, 1, 4, 5], {"axes": (-2, 1)}),
            ([3, 9], {"axes": -1}),
            ([0, 3], {}),
            ([], {}),
        ),
        known=[
            Case("all", op("reverse"), [TABLE], [[6, 5, 4], [3, 2, 1]]),
            Case("rows", op("reverse", axes=0), [TABLE], [[4, 5, 6], [1, 2, 3]]),
        ],
        invalid=[
            refusal("reverse", "out of range", axes=2),
            refusal("reverse", "twice", axes=(0, -2)),
        ],
        usage=Usage(lambda c, x: c.apply(x, axes=c.axes(x)), ARRAYS),
    ),
]
