"""Cases for the binary family."""

from conformance_tests.bounds import EXACT, ulps
from conformance_tests.records import OpRecord

RECORDS = [
    OpRecord(
        "add", ulps(half=0, single=0, double=0, signed_zeros=False), lambda dtype: [], known=[]
    ),
    OpRecord(
        "sub", ulps(half=0, single=0, double=0, signed_zeros=False), lambda dtype: [], known=[]
    ),
    OpRecord("mul", EXACT, lambda dtype: [], known=[]),
    OpRecord("div", EXACT, lambda dtype: [], known=[]),
    OpRecord("rem", EXACT, lambda dtype: [], known=[]),
    OpRecord("pow", ulps(single=4, double=4, complex=4), lambda dtype: [], known=[]),
    OpRecord("maximum", EXACT, lambda dtype: [], known=[]),
    OpRecord("minimum", EXACT, lambda dtype: [], known=[]),
]
