"""Cases for the tests for infinities and NaNs."""

from math import inf, nan

from conformance_tests.bounds import EXACT
from conformance_tests.inputs import array, unary_cases
from conformance_tests.records import Case, OpRecord, op

REALS = array([0, 3.4028234e38, inf, -inf, nan, -nan])
COMPLEXES = array(
    [complex(3e38, 3e38), complex(1, -inf), complex(1, nan), complex(inf, nan)], "complex64"
)


def record(name: str, of_reals: str, of_complexes: str = "") -> OpRecord:
    """The record of a predicate, whose known answers are spelt with a T for each true."""
    known = [
        Case(kind, op(name), [values], [letter == "T" for letter in answers])
        for kind, values, answers in [
            ("real", REALS, of_reals),
            ("complex", COMPLEXES, of_complexes),
        ]
        if answers
    ]
    if of_complexes:  # Finite, though its magnitude is not.
        huge = array(complex(1.7e308, -1.7e308), "complex128")
        known.append(Case("huge-complex128", op(name), [huge], of_complexes[0] == "T"))
    return OpRecord(name, EXACT, unary_cases(name), known)


RECORDS = [
    record("is_finite", "TT....", "T..."),
    record("is_nan", "....TT", "..TT"),
    record("is_inf", "..TT..", ".T.T"),
    record("is_pos_inf", "..T..."),
    record("is_neg_inf", "...T.."),
]
