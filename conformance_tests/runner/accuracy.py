"""Measures an elementwise op's error, for the plots."""

import ml_dtypes
import numpy as np

from compute_api import dtypes
from conformance_tests import catalogue
from conformance_tests.reporting import ulp_errors
from conformance_tests.running import Judge
from reference_backend.precision import wide

EXPONENT_LIMIT = 24
"""Inputs beyond two to this power, or below its inverse, are counted at the edge."""


def worst_errors(op: str, judge: Judge) -> list[list[float]]:
    """For each binary exponent of the first input, the worst error in ULPs."""
    bound, case, actual = catalogue.records()[op].bound, judge.case, judge.results
    if not (bound and bound.text.startswith("ULPs") and case.inputs and len(actual) == 1):
        return []
    x, result = case.inputs[0], judge.oracle.results[0]
    if x.shape != result.shape or not {x.dtype, result.dtype} <= dtypes.INEXACT:
        return []
    errors = ulp_errors(actual[0], result)
    counted = np.isfinite(errors)
    with np.errstate(all="ignore"):
        for array in (*case.inputs, result):  # A backend may flush subnormals.
            if array.dtype in dtypes.INEXACT and array.shape == result.shape:
                least = float(ml_dtypes.finfo(dtypes.real_part(array.dtype)).smallest_normal)
                counted = counted & np.isfinite(array) & (np.abs(wide(array)) >= least)
        exponents = np.frexp(np.abs(wide(x[counted])))[1].clip(-EXPONENT_LIMIT, EXPONENT_LIMIT)
    found, slots = np.unique(exponents, return_inverse=True)
    worst = np.zeros(len(found))
    np.maximum.at(worst, slots, errors[counted])
    return [[int(e), float(f"{error:.3g}")] for e, error in zip(found, worst, strict=True)]
