"""Cases for the slicing family."""

from conformance_tests.bounds import BITS
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("slice", BITS, lambda dtype: [], known=[]),
    OpRecord("subscript", None, lambda dtype: [], known=[]),
]
