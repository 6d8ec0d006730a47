"""Cases for the compare family."""

from conformance_tests.bounds import BITS, EXACT
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("equal", EXACT, lambda dtype: [], known=[]),
    OpRecord("not_equal", EXACT, lambda dtype: [], known=[]),
    OpRecord("less", EXACT, lambda dtype: [], known=[]),
    OpRecord("less_equal", EXACT, lambda dtype: [], known=[]),
    OpRecord("greater", EXACT, lambda dtype: [], known=[]),
    OpRecord("greater_equal", EXACT, lambda dtype: [], known=[]),
    OpRecord("where", BITS, lambda dtype: [], known=[]),
    OpRecord("clamp", EXACT, lambda dtype: [], known=[]),
]
