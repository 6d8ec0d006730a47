"""Cases for triangles."""

from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("lower_triangle", None, lambda dtype: [], known=[]),
    OpRecord("upper_triangle", None, lambda dtype: [], known=[]),
]
