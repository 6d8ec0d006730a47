"""Some operands as constants that invite a shortcut, while the others stay parameters."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests import catalogue
from conformance_tests.bounds import epsilon
from conformance_tests.choices import Need
from conformance_tests.drawn.fills import fillings
from conformance_tests.drawn.uses import Use, varied_uses
from conformance_tests.inputs import special
from conformance_tests.records import Case
from reference_backend.precision import narrow

_LIKELIEST = 3
_CANDIDATES = 8


def constant_cases(op: str, dtype: ca.DType, *, is_lead: bool, is_full: bool) -> Iterator[Case]:
    """For each operand, the op on several such constants."""
    is_elementwise = catalogue.is_elementwise(op)
    count = 1 if is_elementwise else is_lead * (1 + 2 * is_full)
    drawn = itertools.islice(varied_uses(op, dtype, "small"), _CANDIDATES if is_lead else count)
    # A use with fewer operands has made one of them itself.
    for number, use in enumerate(sorted(drawn, key=lambda use: -len(use.operands))[:count]):
        if is_elementwise and op not in ("bitcast", "polygamma"):  # Leave room for special values.
            needs = [x._replace(shape=x.shape.with_dims([259])) for x in use.operands]
            use = use._replace(operands=needs)
        if is_elementwise and len(use.operands) == 1:
            continue  # The op's own cases fold each special value.
        for position, need in enumerate(use.operands[:6]):
            constants = _tempting(need)
            # The likeliest come first. Only the op's first use goes on to the others.
            batches = [constants[:_LIKELIEST], constants[_LIKELIEST:]]
            for index, batch in enumerate(batches[: 1 + (is_full and number == 0)]):
                if batch:
                    yield Case(
                        f"drawn-constant-{number}-{position}-{index}",
                        functools.partial(_on_each, use, position, batch),
                        next(_others(use, position)),
                        more_inputs=functools.partial(_others, use, position),
                    )
        if is_lead and is_full and number == 0 and len(use.operands) > 2:
            for position in range(min(len(use.operands), 3)):
                inputs = functools.partial(_only, use, position)
                call = functools.partial(_among_constants, use, position)
                yield Case(f"drawn-constants-{position}", call, next(inputs()), more_inputs=inputs)


def _only(use: Use, position: int) -> Iterator[list[HostArray]]:
    return ([arrays[position]] for arrays in use.inputs())


def _among_constants(use: Use, position: int, f: ca.Function, x: ca.Value) -> list[ca.Value]:
    """The op on `x` and constants: all alike, or each the next in line, as -0 and +0 are."""
    tempting, results = [_tempting(need) for need in use.operands], []
    for start, step in itertools.product(range(_LIKELIEST), (0, 1)):
        others = [values for i, values in enumerate(tempting) if i != position]
        known = [f.constant(v[(start + step * i) % len(v)]) for i, v in enumerate(others)]
        results += use.call(f, *known[:position], x, *known[position:])
    return results


def _others(use: Use, position: int) -> Iterator[list[HostArray]]:
    for arrays in itertools.islice(use.inputs(), None if use.operands[1:] else 1):
        yield [x for i, x in enumerate(arrays) if i != position]


def _on_each(
    use: Use, position: int, constants: Sequence[HostArray], f: ca.Function, *others: ca.Value
) -> list[ca.Value]:
    return [
        result
        for constant in constants
        for result in use.call(f, *others[:position], f.constant(constant), *others[position:])
    ]


def _tempting(need: Need) -> list[HostArray]:
    """Arrays of one value, then of a pattern, and last one at random."""
    dtype, dims = need.shape.key
    values: Any
    if need.span:
        values = [0, *need.span, 1]
    elif dtype in dtypes.INEXACT:
        near = [1 + epsilon(dtype), 1.0004, 1e-30]
        values = [-0.0, 0, 1, -1, 2, 0.5, np.inf, np.nan, 3, -np.inf, -0.5, 10, *near]
        largest = float(ml_dtypes.finfo(dtypes.real_part(dtype)).max)
        values += [1 / 3, 0.25, 1.5, -2, 4, largest, -largest]
    elif dtype in dtypes.INTEGER:
        width = dtypes.bit_width(dtype)
        whole = [0, 1, -1, 2, 8, -8, 3, 7, width, 255, 2 ** (width // 2) - 1, 2 ** (width // 2 - 1)]
        values = np.hstack([np.array(whole).astype(dtype), special(dtype)[[0, -1]]])
    else:
        values = special(dtype)[:4]
    arrays = [np.full(dims, x, dtype) for x in narrow(np.asarray(values), dtype)]
    counts = np.arange(need.shape.size).reshape(dims)
    if need.shape.size > 1 and need.span:  # Runs of indices: in range, and over either end.
        firsts = (0, -1, int(need.span[1]) - need.shape.size + 1)
        arrays += [narrow(counts + first, dtype) for first in firsts]
    elif need.shape.size > 1:
        zero, one = np.zeros(dims, dtype), np.ones(dims, dtype)
        patterns = [counts == counts.size - 1, counts == counts.size // 2]
        if len(dims) > 1:
            patterns += [np.tri(*dims[-2:], dtype=bool), np.eye(*dims[-2:], dtype=bool)]
        arrays += [np.where(patterns[0], arrays[1], arrays[0]), np.where(patterns[1], zero, one)]
        arrays += [*[np.where(x, one, zero) for x in patterns], narrow(counts, dtype)]
    return [*arrays, *next(fillings([need], seed=0))]
