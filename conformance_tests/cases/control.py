"""Cases for the control family."""

from conformance_tests.bounds import BITS
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("call", BITS, lambda dtype: [], known=[]),
    OpRecord("while_loop", BITS, lambda dtype: [], known=[]),
    OpRecord("cond", BITS, lambda dtype: [], known=[]),
    OpRecord("optimization_barrier", BITS, lambda dtype: [], known=[]),
]
