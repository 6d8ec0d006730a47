"""Describes a wrong result for a person."""

from collections.abc import Iterator, Sequence

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.bounds import ulp
from reference_backend.precision import wide

_SHOWN = 6


def describe_difference(
    inputs: Sequence[HostArray], actual: HostArray, expected: HostArray, wrong: HostArray
) -> str:
    """The first few `wrong` elements with both values, and the inputs."""
    lines = [f"{np.count_nonzero(wrong)} of {wrong.size} elements are wrong"]
    aligned = [x for x in inputs if x.shape == actual.shape]
    for place in map(tuple, np.argwhere(wrong)[:_SHOWN].tolist()):
        got, wanted = np.asarray(actual[place]), np.asarray(expected[place])
        line = f"  at {list(place)}: got {got!s}, expected {wanted!s}{_distance(got, wanted)}"
        there = ", ".join(str(x[place]) for x in aligned)
        lines.append(f"{line}; inputs there: {there}" if there else line)
    return "\n".join([*lines, *describe_arrays(input=inputs)])


def describe_arrays(**groups: Sequence[HostArray]) -> Iterator[str]:
    """A line for each array, labelled with its group."""
    for label, arrays in groups.items():
        for position, x in enumerate(arrays):
            values = " ".join(np.array2string(x, threshold=24, edgeitems=2, separator=", ").split())
            yield f"  {label} {position}: {x.dtype}{list(x.shape)} {values:.300}"


def ulp_errors(actual: HostArray, expected: HostArray) -> HostArray:
    """The distance between each pair of elements, in units in the last place of `expected`."""
    with np.errstate(all="ignore"):
        return np.asarray(np.abs(wide(actual) - wide(expected)) / ulp(expected))


def _distance(got: HostArray, wanted: HostArray) -> str:
    if got.dtype not in dtypes.INEXACT | dtypes.ANY_FLOAT:
        return ""
    distance = ulp_errors(got, wanted)
    with np.errstate(invalid="ignore"):  # ml_dtypes warns of a signalling NaN.
        if distance == 0 or (np.isnan(got) and np.isnan(wanted)):
            return " (the bits differ)"
    return f" ({distance:.3g} ULPs)" if np.isfinite(distance) else " (infinitely many ULPs)"
