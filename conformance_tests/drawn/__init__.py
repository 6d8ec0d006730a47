"""Cases that no one wrote: seeded draws of an op's attributes, sizes, constants and data."""

import dataclasses
import functools
import itertools
import zlib
from collections.abc import Iterator

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.ops.scalar_regions import usual_ops
from conformance_tests import catalogue
from conformance_tests.choices import Need
from conformance_tests.drawn.constants import constant_cases
from conformance_tests.drawn.fills import fillings, with_special_ends
from conformance_tests.drawn.uses import SCHEMES, varied_uses
from conformance_tests.inputs import LARGE
from conformance_tests.records import Case
from conformance_tests.running import build

_RICH_ELEMENTWISE = ("bitcast", "convert", "reduce_precision")
_REFILLS, _MOST_REFILLED = 6, 2**15


def drawn_cases(op: str, dtype: ca.DType, *, is_lead: bool, is_full: bool) -> Iterator[Case]:
    """Many for the dtype that `op` is most used with. A full run has more, and some for others."""
    is_wanted = is_lead or (is_full and ca.OPS[op].tier is not ca.Tier.SUGAR)
    if not is_wanted or op not in catalogue.usages():
        return
    for name, scheme in SCHEMES.items():
        count = (scheme.most if is_full else scheme.usual) if is_lead else scheme.most_for_others
        if name == "huge" and dtype == ca.dtypes.int32 and not is_lead:
            count = 1  # The bound of a long sum of floats can hide what integers show.
        if name == "huge" and op == "sort_by":
            count = 0  # Its default body would take minutes on a backend that does not compile.
        if catalogue.is_elementwise(op) and op not in _RICH_ELEMENTWISE:
            count = min(count, is_lead * (1 + 2 * is_full))  # Their sizes hardly matter.
        for index, use in enumerate(itertools.islice(varied_uses(op, dtype, name), count)):
            yield use.case(f"drawn-{name}-{index}")
    yield from constant_cases(op, dtype, is_lead=is_lead, is_full=is_full)


def with_tails(op: str, case: Case) -> Case:
    """`case`, which also tries special values at its ends if it is elementwise and large."""
    shapes = {x.shape for x in case.inputs}
    if not catalogue.is_elementwise(op) or op == "bitcast" or len(shapes) != 1:
        return case
    (dims,) = shapes
    is_plain = case.expected is None and not case.check and case.name != "whole-vectors"
    if not is_plain or len(dims) != 1 or dims[0] < LARGE:
        return case
    inputs = [np.resize(x, x.size | 63) for x in case.inputs]
    count = 5 if len(inputs) == 1 else 16
    more = functools.partial(with_special_ends, inputs, count) if dims[0] < 4 * LARGE else tuple
    return dataclasses.replace(case, inputs=inputs, more_inputs=more)


def with_refills(op: str, dtype: ca.DType, case: Case) -> Case:
    """`case`, which also tries other data in its inputs of `dtype`, if any data will do."""
    is_tied = case.expected is not None or case.check or case.more_inputs is not tuple
    if (
        is_tied
        or catalogue.family_of(op) in ("barriers", "control")
        or catalogue.is_elementwise(op)
    ):
        return case
    places = [i for i, x in enumerate(case.inputs) if x.dtype == dtype]
    if not 0 < sum(case.inputs[i].size for i in places) <= _MOST_REFILLED:
        return case

    def more() -> Iterator[list[HostArray]]:
        regions = [region for node in build(case).nodes for region in node.regions]
        if not all(usual_ops(region.program) for region in regions):
            return  # With a NaN, it may no longer be associative, or an order.
        needs = [Need(ca.Shape(dtype, case.inputs[i].shape)) for i in places]
        seed = zlib.crc32(f"{op} {dtype} {case.name}".encode())
        for arrays in itertools.islice(fillings(needs, seed), 1, 1 + _REFILLS):
            new = dict(zip(places, arrays, strict=True))
            yield [new.get(i, x) for i, x in enumerate(case.inputs)]

    return dataclasses.replace(case, more_inputs=more)
