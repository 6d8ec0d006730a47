"""Cases for the norms family."""

from conformance_tests.bounds import ulps
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("layer_norm", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
]
