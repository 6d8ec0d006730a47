"""Cases for pooling layers."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.bounds import EXACT, Bound, Step
from conformance_tests.cases.windows import geometry_faults
from conformance_tests.choices import Choices
from conformance_tests.helpers import folds
from conformance_tests.helpers.folds import Measure, terms_for, traps_for
from conformance_tests.helpers.usages import draw_window
from conformance_tests.inputs import array, random, special_pairs
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import Usage

NAN, INF = np.nan, np.inf

_GEOMETRIES: dict[str, tuple[list[int], dict[str, Any]]] = {
    "channels-first": ([2, 3, 7, 8], {"window": (2, 3), "strides": (1, 2), "layout": "NCHW"}),
    "volume": ([2, 4, 5, 3, 2], {"window": 2, "padding": [(1, 0), (0, 1), (1, 1)]}),
    "odd-layout": ([5, 2, 6, 3], {"window": (3, 2), "padding": "same", "layout": "WCHN"}),
    "cut": ([1, 4, 3, 8], {"window": (2, 1), "padding": [(0, -1), (-2, 1)]}),
    "cut-to-nothing": ([1, 3, 2], {"window": 2, "padding": [(6, -5)]}),
    "wide-padding": ([1, 3, 2], {"window": 2, "padding": [(3, 2)]}),
    "gaps": ([2, 11, 3], {"window": 2, "strides": 4}),
    "global": ([2, 7, 7, 5], {"window": 7}),
    "wide": ([2, 19, 18, 3], {"window": 17}),
    "long": ([1, 70_001, 2], {"window": 70_000}),
    "no-spatial-axes": ([2, 3], {"window": ()}),
    "too-wide": ([1, 3, 2], {"window": 2**40}),
    "no-batch": ([0, 4, 2], {"window": 2}),
}


def _mean_error(step: Step) -> Any:
    count = math.prod(step.attributes["window"])
    return folds.error_of_mean(step.results[0], step.magnitudes(), count)


def _sent_total(step: Step, measure: Measure) -> HostArray:
    grad, x = step.operands
    return np.asarray(step.kernel(measure(grad), x, **step.attributes))


def _cases(name: str, dtype: ca.DType) -> Iterator[Case]:
    def case(title: str, x: HostArray, **geometry: Any) -> Case:
        inputs = [x]
        if name == "max_pool_gradient":
            inputs.insert(0, random(dtype, ca.Builder().max_pool(x, **geometry).dims))
        return Case(title, op(name, **geometry), inputs)

    image = terms_for("maximum", dtype, [2, 12, 13, 17])
    yield case("overlapping", image, window=3, strides=2, padding="same")
    yield case("special-pairs", np.stack(special_pairs(dtype))[None], window=2)
    if dtype in dtypes.FLOAT:
        traps = traps_for("maximum", dtype, [2, 16, 16, 16])
        yield case("nans-and-zeros", traps, window=2, strides=2)
    if dtype == dtypes.float32:
        for title, (dims, geometry) in _GEOMETRIES.items():
            yield case(title, np.round(random(dtype, dims)), **geometry)


def _line(*values: float, dtype: str = "float32") -> HostArray:
    """One batch and one channel along one spatial axis."""
    return array(values, dtype)[None, :, None]


def _use_pool(c: Choices, x: ca.Value) -> Any:
    spatial = "DHW"[5 - x.rank :]
    geometry = {"layout": c.pick((f"N{spatial}C", f"NC{spatial}")), **draw_window(c, len(spatial))}
    if c.op != "max_pool_gradient":
        return c.apply(x, **geometry)
    return c.apply(c.operand(x.dtype, c.f.max_pool(x, **geometry).dims), x, **geometry)


def _record(name: str, bound: Bound, known: list[Case], *invalid: Invalid) -> OpRecord:
    line = _line(1, 2, 3)

    def call(f: ca.Function, x: HostArray = line, **attributes: Any) -> object:
        operands = [x, x] if name == "max_pool_gradient" else [x]
        return op(name, **{"window": 1, **attributes})(f, *operands)

    faults = [
        *geometry_faults(call),
        Invalid(lambda f: call(f, array([1])), ca.ShapeError, "has rank 1"),
        Invalid(lambda f: call(f, layout="NHWC"), ca.ShapeError, "names 4 axes; expected 3"),
        Invalid(lambda f: call(f, layout="NCC"), ca.ArgumentError, "repeats a letter"),
        Invalid(lambda f: call(f, layout="NHW"), ca.ArgumentError, "expected the letters"),
        Invalid(lambda f: call(f, layout=(0, 2, 1)), ca.ArgumentError, "must be letters"),
    ]
    usage = Usage(_use_pool, range(3, 6))
    return OpRecord(name, bound, functools.partial(_cases, name), known, [*faults, *invalid], usage)


_IMAGE = array([[1, 2, 3], [4, 9, 6], [7, 8, 5]])[None, :, :, None]

RECORDS = [
    _record(
        "max_pool",
        EXACT,
        [
            Case(
                "padding-never-wins",
                op("max_pool", window=2, strides=2, padding="same"),
                [-_IMAGE],
                [[[-1], [-3]], [[-7], [-5]]],
            ),
            Case(
                "nans-and-zeros",
                op("max_pool", window=2, padding=[(2, 0)]),
                [_line(-0.0, 0, -0.0, NAN, INF)],
                _line(-INF, -0.0, 0, 0, NAN, NAN),
            ),
        ],
    ),
    _record(
        "avg_pool",
        Bound("sum, over the count", _mean_error, signed_zeros=False),
        [
            Case(
                "padding-is-not-counted",
                op("avg_pool", window=2, strides=2, padding="same"),
                [_IMAGE],
                [[[4], [4.5]], [[7.5], [5]]],
            ),
            Case(
                "only-padding",
                op("avg_pool", window=1, padding=[(1, 0)]),
                [_line(3)],
                _line(NAN, 3),
            ),
            Case(
                "adds-in-float32", op("avg_pool", window=2), [_line(6e4, 6e4, dtype="float16")], 6e4
            ),
        ],
    ),
    _record(
        "max_pool_gradient",
        folds.fold_bound("sum", folds.error_of_sum, _sent_total),
        [
            Case(
                "overlapping",
                op("max_pool_gradient", window=2),
                [array([[1, 2], [4, 8]])[None, :, :, None], _IMAGE],
                15 * (_IMAGE == 9),
            ),
            Case(
                "firsts",
                op("max_pool_gradient", window=3, strides=3),
                [_line(1, 2, 4), _line(0, 7, 7, INF, NAN, NAN, -0.0, 0, -1)],
                _line(0, 1, 0, 0, 2, 0, 4, 0, 0),
            ),
            Case(
                "padding-never-wins",
                op("max_pool_gradient", window=2, padding=[(2, 1)]),
                [_line(1, 2, 4, 8), _line(-INF, -INF)],
                _line(6, 8),
            ),
            Case(
                "infinity-stays-in-place",
                op("max_pool_gradient", window=2),
                [_line(INF), _line(1, 2)],
                _line(0, INF),
            ),
            Case(
                "adds-in-float32",
                op("max_pool_gradient", window=3, padding=[(2, 2)]),
                [_line(6e4, 6e4, -6e4, dtype="float16"), _line(1, dtype="float16")],
                6e4,
            ),
        ],
        Invalid(
            lambda f: f.max_pool_gradient(_line(1, 2), _line(1, 2), window=2),
            ca.ShapeError,
            "one for each window",
        ),
        Invalid(
            lambda f: f.max_pool_gradient(_line(1, dtype="float16"), _line(1), window=1),
            ca.DTypeError,
            "expected one dtype",
        ),
    ),
]
