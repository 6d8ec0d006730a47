"""Judges one op by its bound, and a whole program by a tolerance."""

from collections.abc import Sequence

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.bounds import epsilon
from conformance_tests.oracle import Oracle
from conformance_tests.reporting import describe_difference
from reference_backend.precision import wide

# One run tips a near-tie with a chance of a quarter. The first, short try explains most.
_RANDOM_RUNS = (4, 40)


def compare_op(
    backend: ca.Backend,
    program: ca.Program,
    inputs: Sequence[HostArray],
    results: Sequence[HostArray],
) -> ca.MismatchError | None:
    """The error to raise if `results`, of a program of one op, are out of its bound."""
    oracle = Oracle(program, inputs, flushes_subnormals=backend.flushes_subnormals)
    for index, actual in enumerate(results):
        if (wrong := oracle.wrong(index, actual)).any():
            heading = f"{backend} differs from the reference in result {index}"
            return _mismatch(heading, inputs, actual, oracle.results[index], wrong)
    return None


def compare_whole(
    backend: ca.Backend,
    program: ca.Program,
    inputs: Sequence[HostArray],
    together: Sequence[HostArray],
    alone: Sequence[HostArray],
) -> ca.MismatchError | None:
    """The error to raise if the ops give other results compiled `together` than `alone`.

    A difference is excused if rounding within the ops' own bounds can cause it, as at a near-tie.
    """
    suspects = [_beyond_tolerance(x, y) for x, y in zip(together, alone, strict=True)]
    for runs in _RANDOM_RUNS:
        if not any(wrong.any() for wrong in suspects):
            return None
        flushes = backend.flushes_subnormals
        oracle = Oracle(program, inputs, flushes_subnormals=flushes, random_runs=runs)
        suspects = [wrong & oracle.wrong(i, together[i]) for i, wrong in enumerate(suspects)]
    for index, wrong in enumerate(suspects):
        if wrong.any():
            heading = (
                f"on {backend} every op of {program.name!r} agrees with the reference alone; the "
                f"fault appears only when they are compiled together, in result {index}"
            )
            return _mismatch(heading, inputs, together[index], oracle.results[index], wrong)
    return None


def _beyond_tolerance(actual: HostArray, expected: HostArray) -> HostArray:
    """Floats must agree in half their digits, counted from no lower than the median magnitude."""
    if actual.dtype not in dtypes.INEXACT | dtypes.FLOAT8:
        return np.asarray(actual != expected)
    with np.errstate(all="ignore"):  # Even widening a signalling NaN warns.
        tolerance, actual, expected = epsilon(actual.dtype) ** 0.5, wide(actual), wide(expected)
        sizes = np.where(np.isfinite(expected), np.abs(expected), 0)
        typical = np.median(sizes[sizes > 0]) if sizes.any() else 0
        close = np.abs(actual - expected) <= tolerance * np.maximum(sizes, typical)
    return np.asarray(~(close | (actual == expected) | (np.isnan(actual) & np.isnan(expected))))


def _mismatch(
    heading: str,
    inputs: Sequence[HostArray],
    actual: HostArray,
    expected: HostArray,
    wrong: HostArray,
) -> ca.MismatchError:
    error = ca.MismatchError(f"{heading}: {describe_difference(inputs, actual, expected, wrong)}")
    error.inputs, error.actual, error.expected = [x.copy() for x in inputs], actual, expected
    return error
