"""Cases for reductions."""

from collections.abc import Iterator

import compute_api as ca
from conformance_tests.bounds import EXACT, Step, terms
from conformance_tests.inputs import LARGE, array, random
from conformance_tests.records import Case, Invalid, OpRecord, op


def _reduced_count(step: Step) -> int:
    return step.operands[0].size // max(step.results[0].size, 1)


def _sum_cases(dtype: ca.DType) -> Iterator[Case]:
    yield Case("rows", op("reduce_sum", axes=-1), [random(dtype, [3, LARGE])])
    yield Case("empty", op("reduce_sum", axes=1), [random(dtype, [2, 0])])


RECORDS = [
    OpRecord(
        "reduce_sum",
        terms(_reduced_count),
        _sum_cases,
        known=[Case("columns", op("reduce_sum", axes=0), [array([[1, 2], [3, 4]])], [4, 6])],
        invalid=[Invalid(lambda f: f.reduce_sum([1], axes=1), ca.ShapeError, "out of range")],
    ),
    OpRecord("reduce_max", EXACT, lambda dtype: [], known=[]),
    OpRecord("reduce_mean", terms(_reduced_count), lambda dtype: [], known=[]),
]
