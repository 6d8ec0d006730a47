"""Cases for the special family."""

from conformance_tests.bounds import ulps
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("erf", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("erfc", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
]
