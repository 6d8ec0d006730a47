"""Cases for the trigonometry family."""

from conformance_tests.bounds import ulps
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord("sin", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("cos", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("tanh", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
]
