"""Cases for the linear family."""

import math

from conformance_tests.bounds import terms
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord(
        "dot_general",
        terms(
            lambda s: math.prod(s.operands[0].shape[a] for a in s.attributes["contracting_axes"][0])
        ),
        lambda dtype: [],
        known=[],
    ),
    OpRecord("matmul", None, lambda dtype: [], known=[]),
]
