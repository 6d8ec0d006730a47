"""Cases for sliding windows."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.geometry import Windows, plain_windows
from conformance_tests.bounds import Step
from conformance_tests.choices import Choices
from conformance_tests.helpers import folds
from conformance_tests.helpers.folds import (
    Measure,
    last_nonzero,
    terms_for,
    traps_for,
    usual,
    usual_ops_for,
)
from conformance_tests.helpers.usages import draw_reducer, draw_window
from conformance_tests.inputs import LARGE, array, random
from conformance_tests.records import Case, Invalid, OpRecord
from conformance_tests.usage import ARRAYS, Usage
from reference_backend.kernels.windows import fold_windows, picks, send
from reference_backend.regions import vectorised

NAN, INF = np.nan, np.inf
_ADD, _MAXIMUM = usual("add"), usual("maximum")


def _windows(step: Step) -> Windows:
    return plain_windows(*[step.attributes[name] for name in ("window", "strides", "padding")])


def _window_total(step: Step, i: int, measure: Measure) -> HostArray:
    x, initial = map(measure, step.operands[i :: len(step.results)])
    windows = _windows(step)._replace(window_dilation=step.attributes["window_dilation"])
    (sums,) = fold_windows(lambda taps: [taps[0].sum(0)], [x], [initial], windows)
    return np.asarray(sums + initial)


def _sent_total(step: Step, i: int, measure: Measure) -> HostArray:
    x, source, initial = step.operands
    keeps, windows = vectorised(step.attributes["select"]), _windows(step)
    picked = picks(x, lambda a, b: keeps(a, b)[0], windows)
    return send(picked, measure(source), np.full(x.shape, measure(initial)), np.add, windows)


def _slide(reducer: Callable[..., Any], **attributes: Any) -> Callable[..., Any]:
    return lambda f, x, initial: f.reduce_window(reducer, x, initial, **attributes)


def _with_positions(f: ca.Function, x: ca.Value, initial: ca.Value) -> Any:
    positions = f.reshape(f.iota(shape=ca.Shape("int32", [x.shape.size])), dims=x.dims)
    return f.reduce_window(
        folds.first_greatest, (x, positions), (initial, -1), window=3, strides=2, padding="same"
    )


def _capped_sums(f: ca.Function, x: ca.Value, cap: ca.Value) -> Any:
    return f.reduce_window(lambda f, a, b: f.minimum(a + b, cap), x, 0, window=2)


_EVERYTHING = {
    "window": (3, 2),
    "strides": (2, 3),
    "padding": [(-2, 3), (1, -1)],
    "base_dilation": (2, 3),
    "window_dilation": (3, 2),
}
_GEOMETRIES: dict[str, tuple[list[int], dict[str, Any]]] = {
    "same": ([7, 10], {"window": (4, 3), "strides": (2, 3), "padding": "same"}),
    "cut": ([4, 3, 8], {"window": (1, 2, 1), "padding": [(0, 0), (-2, 1), (0, 0)]}),
    "cut-to-nothing": ([3], {"window": 2, "padding": [(-5, 6)]}),
    "gaps": ([23], {"window": 2, "strides": 5}),
    "long-window": ([40], {"window": 37, "padding": [(36, 0)]}),
    "whole": ([9, 11], {"window": (9, 11)}),
    "only-padding": ([0, 2], {"window": 2, "padding": [(1, 2), (0, 0)]}),
    "too-wide": ([3, 4], {"window": (2, 5)}),
    "scalar": ([], {"window": ()}),
}


def _reduce_window_cases(dtype: ca.DType) -> Iterator[Case]:
    def sparse(*dims: int) -> list[HostArray]:
        return [np.where(random("bool", dims), random(dtype, dims), np.zeros((), dtype)), initial]

    initial = random(dtype, [], 1)
    yield Case("everything", _slide(last_nonzero, **_EVERYTHING), sparse(9, 8))
    for step in folds.usual_ops_for(dtype):
        if step == "add" or dtype in (dtypes.float16, dtypes.int32, dtypes.bool_):
            call = _slide(usual(step), window=(3, 5), strides=(2, 1), padding="same")
            yield Case(step, call, [terms_for(step, dtype, dims) for dims in ([67, 65], [])])
    if dtype in dtypes.FLOAT:
        inputs = [traps_for("maximum", dtype, [96, 96]), array(-INF, dtype)]
        yield Case("nans-in-tiles", _slide(_MAXIMUM, window=2, strides=2), inputs)
    if dtype in (dtypes.float32, dtypes.uint8):
        yield Case("with-positions", _with_positions, sparse(7, 8))
        yield Case("branching", _slide(folds.branching_maximum, window=(2, 3)), sparse(3, 5))
    if dtype == dtypes.float32:
        for name, (dims, geometry) in _GEOMETRIES.items():
            yield Case(name, _slide(last_nonzero, **geometry), sparse(*dims))
        yield Case("dilated-sum", _slide(_ADD, **_EVERYTHING), sparse(9, 8))


def _at_least(f: ca.Function, a: ca.Value, b: ca.Value) -> ca.Value:
    return a >= b


def _send(
    select: Callable[..., Any], scatter: Callable[..., Any], **attributes: Any
) -> Callable[..., Any]:
    return lambda f, *operands: f.select_and_scatter(select, scatter, *operands, **attributes)


def _with_margin(f: ca.Function, x: ca.Value, source: ca.Value, margin: ca.Value) -> ca.Value:
    return f.select_and_scatter(
        lambda f, a, b: a + margin >= b, lambda f, a, b: a + b * margin, x, source, 0, window=2
    )


def _select_and_scatter_cases(dtype: ca.DType) -> Iterator[Case]:
    def case(
        name: str,
        dims: list[int],
        geometry: dict[str, Any],
        select: Callable[..., Any] = _at_least,
        scatter: Callable[..., Any] = _ADD,
        sent: ca.DType = dtypes.int32,
    ) -> Case:
        x = random(dtype, dims)
        counts = ca.Builder().reduce_window(_ADD, np.zeros(dims), 0, **geometry).dims
        inputs = [x, random(sent, counts, 1), random(sent, [], 2)]
        return Case(name, _send(select, scatter, **geometry), inputs)

    overlapping = {"window": 3, "strides": 2, "padding": "same"}
    picky = (lambda f, a, b: a != b) if dtype in dtypes.COMPLEX else _at_least
    yield case("overlapping", [8, 9], overlapping, picky)
    if dtype in dtypes.NUMBER:
        yield case("sends-its-dtype", [67, 65], overlapping, picky, sent=dtype)
    else:
        yield case(
            "sends-its-dtype", [8], {"window": 2, "strides": 2}, scatter=last_nonzero, sent=dtype
        )
    if dtype == dtypes.float32:
        for name, (dims, geometry) in _GEOMETRIES.items():
            yield case(name, dims, geometry)
        yield case("product", [8, 9], overlapping, scatter=usual("mul"), sent=dtype)
        yield case("branching-scatter", [9], overlapping, scatter=folds.branching_maximum)
        yield case(
            "branching-select",
            [9],
            overlapping,
            lambda f, a, b: f.cond(a < 0, lambda f: a < b, lambda f: a >= b),
        )


def geometry_faults(call: Callable[..., object]) -> list[Invalid]:
    """The constraints on `call(f, **attributes)`, whose windows lie on one axis of 3 elements."""

    def fault(error: type[ca.ComputeError], says: str, **attributes: Any) -> Invalid:
        return Invalid(lambda f: call(f, **{"window": [1], **attributes}), error, says)

    return [
        fault(ca.ShapeError, "window must have 1 entries", window=[1, 1]),
        fault(ca.ShapeError, "at least 1", window=[0]),
        fault(ca.ArgumentError, "must be an integer", window=1.5),
        fault(ca.ArgumentError, "must be an integer", window=None),
        fault(ca.ShapeError, "strides must have 1 entries", strides=[]),
        fault(ca.ShapeError, "at least 1", strides=0),
        fault(ca.ArgumentError, "'same', 'valid'", padding="full"),
        fault(ca.ShapeError, "padding must have 1 entries", padding=[(0, 0), (0, 0)]),
        fault(ca.ShapeError, "must have 2 entries", padding=[(0, 0, 1)]),
        fault(ca.ShapeError, "of size 3 to -1", padding=[(-2, -2)]),
        fault(ca.ShapeError, "2**48", padding=[(2**50, 0)], strides=[2**50]),
    ]


def _window_fault(
    error: type[ca.ComputeError], says: str, *arguments: Any, **attributes: Any
) -> Invalid:
    return Invalid(lambda f: f.reduce_window(*arguments, window=1, **attributes), error, says)


def _scatter_fault(error: type[ca.ComputeError], says: str, *arguments: Any) -> Invalid:
    return Invalid(lambda f: f.select_and_scatter(*arguments, window=2), error, says)


def _use_reduce_window(c: Choices, x: ca.Value) -> Any:
    dilations = {
        name: [c.between(1, 2) for _ in x.dims]
        for name in ("base_dilation", "window_dilation")
        if c.chance(0.25)
    }
    return c.apply(draw_reducer(c, x), x, c.operand(x.dtype), **draw_window(c, x.rank), **dilations)


def _use_select_and_scatter(c: Choices, x: ca.Value) -> Any:
    geometry, initial = draw_window(c, x.rank), c.operand(x.dtype)
    source = c.operand(x.dtype, c.f.reduce_window(last_nonzero, x, initial, **geometry).dims)
    select, scatter = c.pick(("greater_equal", "less", "greater")), c.pick(usual_ops_for(x.dtype))
    return c.apply(usual(select), usual(scatter), x, source, initial, **geometry)


RECORDS = [
    OpRecord(
        "reduce_window",
        folds.region_bound("reducer", _window_total),
        _reduce_window_cases,
        known=[
            Case(
                "same",
                _slide(_ADD, window=2, padding="same"),
                [array([1, 2, 4]), array(0)],
                [3, 6, 4],
            ),
            Case(
                "dilated",
                _slide(_ADD, window=2, padding=[(1, 0)], base_dilation=2, window_dilation=3),
                [array([1, 2, 4]), array(0)],
                [2, 1, 4],
            ),
            Case(
                "padding-holds-initial",
                _slide(_ADD, window=2, padding=[(1, -1)]),
                [array([1, 2, 4]), array(10)],
                [21, 13],
            ),
            Case(
                "adds-in-float32",
                _slide(_ADD, window=511),
                [array([1] * 513, "bfloat16"), array(1, "bfloat16")],
                512,
            ),
            Case(
                "positive-zero-wins",
                _slide(_MAXIMUM, window=4, strides=4),
                [array([-0.0, -0.0, 0, -0.0] * LARGE), array(-INF)],
                check=folds.is_positive_zero,
            ),
            Case(
                "with-positions",
                _with_positions,
                [array([1, 7, 7, 2, 0]), array(-INF)],
                ([7, 7, 2], [1, 1, 3]),
            ),
            Case("captures", _capped_sums, [array([1, 2, 4, 1]), array(5)], [3, 5, 5]),
        ],
        invalid=[
            *geometry_faults(lambda f, **at: f.reduce_window(_ADD, [1, 2, 3], 0, **at)),
            _window_fault(ca.ShapeError, "base_dilation", _ADD, [1], 0, base_dilation=[0]),
            _window_fault(ca.ShapeError, "window_dilation", _ADD, [1], 0, window_dilation=[1, 1]),
            _window_fault(ca.ShapeError, "expected a scalar", _ADD, [1], [0]),
            _window_fault(ca.ShapeError, "equal sizes", _ADD, [array([1]), array([])], [0, 0]),
            _window_fault(ca.DTypeError, "expected int32", _at_least, [1], 0),
            _window_fault(ca.ArgumentError, "effects", folds.with_effects, [True], True),
        ],
        usage=Usage(_use_reduce_window, ARRAYS),
    ),
    OpRecord(
        "select_and_scatter",
        folds.region_bound("scatter", _sent_total),
        _select_and_scatter_cases,
        known=[
            Case(
                "overlapping",
                _send(_at_least, _ADD, window=2),
                [array([1, 9, 2, 3]), array([10, 20, 40]), array(1)],
                [1, 31, 1, 41],
            ),
            Case(
                "never-picks-padding",
                _send(_at_least, _ADD, window=2, padding=[(2, 1)]),
                [array([-INF, -5]), array([1, 2, 4, 8]), array(0)],
                [2, 12],
            ),
            Case(
                "reads-in-order",
                _send(_at_least, _ADD, window=(2, 2)),
                [array([[9, NAN], [1, 0]]), array([[5]]), array(0)],
                [[0, 0], [5, 0]],
            ),
            Case(
                "cuts",
                _send(_at_least, _ADD, window=2, padding=[(-1, 0)]),
                [array([9, 1, 2]), array([5]), array(1)],
                [1, 1, 6],
            ),
            Case(
                "captures",
                _with_margin,
                [array([1, 2, 9], "int32"), array([10, 20], "int32"), array(2, "int32")],
                [20, 0, 40],
            ),
        ],
        invalid=[
            *geometry_faults(
                lambda f, **at: f.select_and_scatter(_at_least, _ADD, [1, 2, 3], [1, 2, 3], 0, **at)
            ),
            _scatter_fault(
                ca.ShapeError, "one for each window", _at_least, _ADD, [1, 2], [1, 2], 0
            ),
            _scatter_fault(ca.ShapeError, "expected a scalar", _at_least, _ADD, [1, 2], [1], [0]),
            _scatter_fault(
                ca.DTypeError, "one dtype", _at_least, _ADD, [1, 2], array([1]), array(0, "int8")
            ),
            _scatter_fault(ca.DTypeError, "expected bool", _ADD, _ADD, [1, 2], [1], 0),
            _scatter_fault(ca.ArgumentError, "effects", folds.with_effects, _ADD, [1, 2], [1], 0),
            _scatter_fault(ca.DTypeError, "expected int32", _at_least, _at_least, [1, 2], [1], 0),
        ],
        usage=Usage(_use_select_and_scatter, ARRAYS),
    ),
]
