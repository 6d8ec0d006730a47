"""Cases for sizes as values."""

from collections.abc import Callable

import compute_api as ca
from conformance_tests.helpers.moves import TABLE, bit_patterns, refusal
from conformance_tests.helpers.usages import use_reshape
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage


def _columns_as_rows(f: ca.Function, x: ca.Value) -> ca.Value:
    return f.dynamic_reshape(x, dims=(f.dimension_size(x, axis=-1), -1))


def _in_a_region(f: ca.Function, x: ca.Value) -> object:
    rows = f.dimension_size(x, axis=0)

    def branch(g: ca.Function) -> ca.Value:
        return g.dynamic_reshape(x, dims=(g.dimension_size(x, axis=1), rows))

    return f.cond(True, branch, branch)


def _reshape_by(size: Callable[[ca.Function], ca.Value]) -> Callable[[ca.Function], object]:
    return lambda f: f.dynamic_reshape(TABLE, dims=[size(f)])


RECORDS = [
    OpRecord(
        "dimension_size",
        None,
        lambda dtype: [
            Case("last", op("dimension_size", axis=-1), [bit_patterns(dtype, [0, 5])], 5)
        ],
        known=[
            Case("first", op("dimension_size", axis=0), [TABLE], 2, lambda n: n.dtype == "int32")
        ],
        invalid=[
            refusal("dimension_size", "out of range", axis=2),
            Invalid(
                lambda f: f.dimension_size(f.broadcast(0, dims=2**31), axis=0),
                ca.DTypeError,
                "does not fit int32",
            ),
        ],
        usage=Usage(lambda c, x: c.apply(x, axis=c.axis(x)), ARRAYS),
    ),
    OpRecord(
        "dynamic_reshape",
        None,
        lambda dtype: [Case("by-size", _columns_as_rows, [bit_patterns(dtype, [2, 3, 5])])],
        known=[
            Case("by-size", _columns_as_rows, [TABLE], [[1, 2], [3, 4], [5, 6]]),
            Case("in-a-region", _in_a_region, [TABLE], [[1, 2], [3, 4], [5, 6]]),
        ],
        invalid=[
            Invalid(
                _reshape_by(lambda f: f.reduce_sum([2, 4])),
                ca.ShapeError,
                "depend on data",
            ),
            Invalid(
                _reshape_by(lambda f: f.dimension_size(TABLE, axis=0)),
                ca.ShapeError,
                "holds 2 elements",
            ),
            Invalid(
                _reshape_by(lambda f: ca.Builder().dimension_size([0] * 6, axis=0)),
                ca.ScopeError,
                "another builder",
            ),
            refusal("dynamic_reshape", "at most one -1", dims=(-1, -1)),
            refusal("dynamic_reshape", "must be a sequence", ca.ArgumentError, dims=None),
        ],
        usage=Usage(use_reshape),
    ),
]
