"""Cases for signs, rounding, exponentials and roots."""

import math

from conformance_tests.bounds import ulps
from conformance_tests.inputs import array, unary_cases
from conformance_tests.records import Case, OpRecord, op

RECORDS = [
    OpRecord(
        "exp",
        ulps(single=2, double=2, complex=4),
        unary_cases("exp", low=-20, high=20),
        known=[Case("e", op("exp"), [array([0, 1, -math.inf])], [1, math.e, 0])],
    ),
]
