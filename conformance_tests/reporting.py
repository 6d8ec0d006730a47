"""Describes a wrong result for a person."""

from collections.abc import Sequence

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
    for position, x in enumerate(inputs):
        values = " ".join(np.array2string(x, threshold=24, edgeitems=2, separator=", ").split())
        lines.append(f"  input {position}: {x.dtype}{list(x.shape)} {values:.300}")
    return "\n".join(lines)


def _distance(got: HostArray, wanted: HostArray) -> str:
    if got.dtype not in dtypes.INEXACT:
        return ""
    with np.errstate(all="ignore"):
        distance = np.abs(wide(got) - wide(wanted)) / ulp(wanted)
    return f" ({distance:.3g} ULPs)" if np.isfinite(distance) else ""
