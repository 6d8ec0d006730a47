"""Cases for rounding to whole numbers."""

from collections.abc import Iterator, Sequence
from math import inf, nan

import ml_dtypes
import numpy as np

from compute_api.dtypes import DType, HostArray
from conformance_tests.bounds import EXACT
from conformance_tests.helpers.elementary import every_value
from conformance_tests.inputs import array, unary_cases
from conformance_tests.records import Case, OpRecord, op

# Adding a half to either of the last two would round.
INPUTS = [-2.5, -1.5, -0.5, -0.25, -0.0, 0.5, 1.75, 2.5, -inf, nan, 0.5 - 2**-25, 2**23 + 1]


def near_ties(dtype: DType) -> HostArray:
    """Halves and whole numbers of each size, with their neighbours."""
    if dtype.itemsize == 2:
        return every_value(dtype)
    powers = 2.0 ** np.arange(ml_dtypes.finfo(dtype).nmant + 13)
    ties = np.add.outer(powers, np.arange(-4, 5) / 2).astype(dtype).ravel()
    sizes = np.hstack([ties, np.nextafter(ties, -inf), np.nextafter(ties, inf)])
    return np.hstack([sizes, -sizes])


def record(name: str, results: Sequence[float]) -> OpRecord:
    """The record of an op that gives `results` for `INPUTS`."""

    def cases(dtype: DType) -> Iterator[Case]:
        yield Case("near-ties", op(name), [near_ties(dtype)])
        yield from unary_cases(name)(dtype)

    return OpRecord(name, EXACT, cases, [Case("ties", op(name), [array(INPUTS)], results)])


RECORDS = [
    record("floor", [-3, -2, -1, -1, -0.0, 0, 1, 2, -inf, nan, 0, 2**23 + 1]),
    record("ceil", [-2, -1, -0.0, -0.0, -0.0, 1, 2, 3, -inf, nan, 1, 2**23 + 1]),
    record("round", [-3, -2, -1, -0.0, -0.0, 1, 2, 3, -inf, nan, 0, 2**23 + 1]),
    record("round_even", [-2, -2, -0.0, -0.0, -0.0, 0, 2, 2, -inf, nan, 0, 2**23 + 1]),
]
