"""Cases for concatenation and padding."""

from conformance_tests.bounds import BITS
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("concatenate", BITS, lambda dtype: [], known=[]),
    OpRecord("pad", BITS, lambda dtype: [], known=[]),
]
