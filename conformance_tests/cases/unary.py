"""Cases for signs, rounding, exponentials and roots."""

import math

from conformance_tests.bounds import EXACT, ulps
from conformance_tests.inputs import array, unary_cases
from conformance_tests.records import Case, OpRecord, op

RECORDS = [
    OpRecord(
        "exp",
        ulps(single=2, double=2, complex=4),
        unary_cases("exp", low=-20, high=20),
        known=[Case("e", op("exp"), [array([0, 1, -math.inf])], [1, math.e, 0])],
    ),
    OpRecord("neg", EXACT, lambda dtype: [], known=[]),
    OpRecord("abs", EXACT, lambda dtype: [], known=[]),
    OpRecord("floor", EXACT, lambda dtype: [], known=[]),
    OpRecord("expm1", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("log", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("log1p", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("sqrt", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("rsqrt", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("logistic", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
]
