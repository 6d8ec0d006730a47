"""Cases for sizes."""

from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("dimension_size", None, lambda dtype: [], known=[]),
    OpRecord("dynamic_reshape", None, lambda dtype: [], known=[]),
]
