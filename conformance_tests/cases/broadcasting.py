"""Cases for broadcasts."""

from conformance_tests.bounds import BITS
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("broadcast_in_dim", BITS, lambda dtype: [], known=[]),
    OpRecord("broadcast_to", None, lambda dtype: [], known=[]),
    OpRecord("broadcast", None, lambda dtype: [], known=[]),
]
