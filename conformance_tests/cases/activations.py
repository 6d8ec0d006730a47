"""Cases for the activations family."""

from conformance_tests.bounds import ulps
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("softmax", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("gelu", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
]
