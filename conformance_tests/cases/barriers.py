"""Cases for barriers."""

from collections.abc import Iterator

import numpy as np

import compute_api as ca
from compute_api import dtypes
from conformance_tests.bounds import BITS
from conformance_tests.inputs import all_kinds, array, random, special
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import Usage

_OPTIMIZATION, _SCHEDULING = op("optimization_barrier"), op("scheduling_barrier")


def _optimization_cases(dtype: ca.DType) -> Iterator[Case]:
    yield Case("alone", _OPTIMIZATION, [all_kinds(dtype)])
    if dtype == dtypes.float32:
        others = [random("int4", []), random("bool", [0, 2]), special("bfloat16")]
        yield Case("several", _OPTIMIZATION, [all_kinds(dtype), *others])


def _scheduling_cases(dtype: ca.DType) -> Iterator[Case]:
    dependencies = [special("float32"), special(dtype), random("int8", [0])]
    yield Case("any-dependencies", _SCHEDULING, [all_kinds(dtype), *dependencies])


RECORDS = [
    OpRecord(
        "optimization_barrier",
        BITS,
        _optimization_cases,
        known=[Case("two", _OPTIMIZATION, [array(-0.0), array([7], "int8")], (-0.0, [7]))],
        invalid=[Invalid(_OPTIMIZATION, ca.ArgumentError, "no operands")],
        usage=Usage(lambda c, x: c.apply(x, *[c.partner(x)] * c.chance())),
    ),
    OpRecord(
        "scheduling_barrier",
        BITS,
        _scheduling_cases,
        known=[
            Case("not-finite", _SCHEDULING, [array([-0.0, 1]), array([np.inf, np.nan])], [-0.0, 1]),
            Case("no-dependencies", _SCHEDULING, [array(2)], 2),
        ],
        usage=Usage(lambda c, x: c.apply(x, c.partner(x, c.dtype()))),
    ),
]
