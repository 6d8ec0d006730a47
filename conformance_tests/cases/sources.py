"""Cases for parameters, constants and filled arrays."""

from conformance_tests.bounds import BITS, EXACT
from conformance_tests.inputs import array, special
from conformance_tests.records import Case, OpRecord

RECORDS = [
    OpRecord(
        "constant",
        BITS,
        lambda dtype: [Case("special", lambda f: f.constant(special(dtype)))],
        known=[
            Case("list", lambda f: f.constant([1, 2], "uint8"), expected=array([1, 2], "uint8"))
        ],
    ),
    OpRecord("parameter", BITS, lambda dtype: [], known=[]),
    OpRecord("iota", EXACT, lambda dtype: [], known=[]),
    OpRecord("full", None, lambda dtype: [], known=[]),
    OpRecord("full_like", None, lambda dtype: [], known=[]),
    OpRecord("zeros_like", None, lambda dtype: [], known=[]),
    OpRecord("identity", None, lambda dtype: [], known=[]),
]
