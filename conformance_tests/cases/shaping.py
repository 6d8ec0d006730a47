"""Cases for the shaping family."""

from conformance_tests.bounds import BITS
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("reshape", BITS, lambda dtype: [], known=[]),
    OpRecord("squeeze", None, lambda dtype: [], known=[]),
    OpRecord("expand_dims", None, lambda dtype: [], known=[]),
    OpRecord("transpose", BITS, lambda dtype: [], known=[]),
    OpRecord("swap_axes", None, lambda dtype: [], known=[]),
    OpRecord("reverse", BITS, lambda dtype: [], known=[]),
    OpRecord("collapse", None, lambda dtype: [], known=[]),
]
