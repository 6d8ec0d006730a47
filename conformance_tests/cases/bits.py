"""Cases for the bits family."""

from conformance_tests.bounds import EXACT
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("bitwise_and", EXACT, lambda dtype: [], known=[]),
    OpRecord("bitwise_or", EXACT, lambda dtype: [], known=[]),
    OpRecord("bitwise_xor", EXACT, lambda dtype: [], known=[]),
    OpRecord("bitwise_not", EXACT, lambda dtype: [], known=[]),
    OpRecord("shift_left", EXACT, lambda dtype: [], known=[]),
    OpRecord("shift_right_logical", EXACT, lambda dtype: [], known=[]),
    OpRecord("shift_right_arithmetic", EXACT, lambda dtype: [], known=[]),
    OpRecord("logical_and", None, lambda dtype: [], known=[]),
    OpRecord("logical_or", None, lambda dtype: [], known=[]),
    OpRecord("logical_xor", None, lambda dtype: [], known=[]),
    OpRecord("logical_not", None, lambda dtype: [], known=[]),
    OpRecord("clz", EXACT, lambda dtype: [], known=[]),
    OpRecord("popcount", EXACT, lambda dtype: [], known=[]),
]
