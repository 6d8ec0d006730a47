"""Cases for the conversion family."""

from conformance_tests.bounds import BITS, EXACT
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("convert", EXACT, lambda dtype: [], known=[]),
    OpRecord("bitcast", BITS, lambda dtype: [], known=[]),
    OpRecord("reduce_precision", EXACT, lambda dtype: [], known=[]),
    OpRecord("promote", None, lambda dtype: [], known=[]),
]
