"""Cases for running totals."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.bounds import EXACT, Bound, Step
from conformance_tests.helpers import folds
from conformance_tests.helpers.folds import Measure, terms_for, traps_for
from conformance_tests.inputs import LARGE, array, special_pairs
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage
from reference_backend import KERNELS

NAN, INF = np.nan, np.inf


def _total(step: Step, measure: Measure) -> HostArray:
    return np.asarray(KERNELS["cumsum"](measure(step.operands[0]), **step.attributes))


def _cases(name: str, step: str, dtype: ca.DType) -> Iterator[Case]:
    terms = functools.partial(terms_for, step, dtype)
    yield Case("middle-reversed", op(name, axis=1, reverse=True), [terms([4, 35, 33])])
    yield Case("special-pairs", op(name, axis=0), [np.stack(special_pairs(dtype))])
    if step in ("maximum", "minimum") and dtype in dtypes.FLOAT:
        yield Case("nans-and-zeros", op(name, axis=1), [traps_for(step, dtype, [64, 256])])
    if dtype in (dtypes.float32, dtypes.int32):
        yield Case("long", op(name, axis=-1), [terms([LARGE])])
        yield Case("one", op(name, axis=0, reverse=True), [terms([1, LARGE])])
        yield Case("no-terms", op(name, axis=1), [terms([2, 0])])
        yield Case("no-rows", op(name, axis=1), [terms([0, 3])])


def _record(name: str, step: str, bound: Bound, **known: tuple[HostArray, Any]) -> OpRecord:
    """`known` has vectors and their scans. The first is also tried in reverse."""
    answers = [
        Case(title.replace("_", "-"), op(name, axis=0), [x], expected)
        for title, (x, expected) in known.items()
    ]
    x, expected = next(iter(known.values()))
    answers.append(Case("reversed", op(name, axis=0, reverse=True), [x[::-1]], expected[::-1]))
    invalid = [
        Invalid(lambda f: op(name, axis=1)(f, [1]), ca.ShapeError, "out of range"),
        Invalid(lambda f: op(name, axis=0)(f, 1), ca.ShapeError, "a scalar has no axes"),
        Invalid(lambda f: op(name, axis=0, reverse=1)(f, [1]), ca.ArgumentError, "True or False"),
    ]
    usage = Usage(lambda c, x: c.apply(x, axis=c.axis(x), reverse=c.chance()), ARRAYS)
    return OpRecord(name, bound, functools.partial(_cases, name, step), answers, invalid, usage)


RECORDS = [
    _record(
        "cumsum",
        "add",
        folds.fold_bound("sum", folds.error_of_sum, _total),
        steps=(array([1, 2, INF, 3, -INF]), [1, 3, INF, INF, NAN]),
        wraps=(array([100, 100, 100], "int8"), [100, -56, 44]),
        adds_in_float32=(array([1] * 1024, "bfloat16"), np.arange(1.0, 1025)),
        passes_the_largest_half=(array([6e4, 6e4, -6e4], "float16"), [6e4, INF, 6e4]),
    ),
    _record(
        "cumprod",
        "mul",
        folds.fold_bound(folds.PRODUCT_TEXT, folds.error_of_product, _total, signed_zeros=True),
        steps=(array([2, -3, 0, INF]), [2, -6, -0.0, NAN]),
        wraps=(array([7, 7, 7], "uint8"), [7, 49, 87]),
        multiplies_in_float32=(array([512, 512, 1 / 512], "float16"), [512, INF, 512]),
    ),
    _record(
        "cummax",
        "maximum",
        EXACT,
        steps=(array([-1, -0.0, 0, -0.0, 2, NAN, 3]), [-1, -0.0, 0, 0, 2, NAN, NAN]),
    ),
    _record(
        "cummin",
        "minimum",
        EXACT,
        steps=(array([1, 0, -0.0, 0, -2, NAN, -3]), [1, 0, -0.0, -0.0, -2, NAN, NAN]),
    ),
]
