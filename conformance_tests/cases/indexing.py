"""Cases for the indexing family."""

from conformance_tests.bounds import BITS
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("gather", BITS, lambda dtype: [], known=[]),
    OpRecord("take", None, lambda dtype: [], known=[]),
]
