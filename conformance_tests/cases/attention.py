"""Cases for the attention family."""

from conformance_tests.bounds import ulps
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("attention", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
]
