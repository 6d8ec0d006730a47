"""Cases for activation functions."""

import math
from collections.abc import Callable, Iterator

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from conformance_tests.helpers import layer_bounds
from conformance_tests.inputs import LARGE, array, random, special_pairs, unary_cases
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage

INF, NAN = math.inf, math.nan


def _softmax_cases(name: str) -> Callable[[ca.DType], Iterator[Case]]:
    def cases(dtype: ca.DType) -> Iterator[Case]:
        rows = random(dtype, [7, LARGE], low=-12, high=12)
        rows[1, 77], rows[2, -1], rows[3], rows[4, 1:] = NAN, INF, -INF, -INF
        rows[0, :-9] = -INF  # A running maximum meets whole blocks of it.
        yield Case("long-rows", op(name), [rows])
        yield Case("special", op(name), [np.stack(special_pairs(dtype), axis=1)])
        reach = -1.2 * math.log(ml_dtypes.finfo(dtype).smallest_subnormal)
        yield Case("underflow", op(name, axis=0), [random(dtype, [33, 130], low=-reach, high=0)])
        yield Case("empty-axis", op(name), [random(dtype, [2, 0])])
        if dtype == dtypes.float32:
            yield Case("no-rows", op(name), [random(dtype, [0, 2])])
            yield Case("one-element", op(name, axis=1), [random(dtype, [3, 1, 2])])
            yield Case("middle-axis", op(name, axis=-2), [random(dtype, [17, 16, 31])])
            yield Case("rank-7", op(name, axis=3), [random(dtype, [3, 1, 2, 2, 8, 8, 8])])
            yield Case("vocabulary", op(name), [random(dtype, [50257], low=-120, high=-90)])

    return cases


def _of_huge_products(name: str, expected: list[float]) -> Iterator[Case]:
    """A product that is fused into `x - max(x)`, but rounded in `max(x)`, overflows `exp`."""
    for dims in ([65, 2], [4099, 2], [2, 1, 2, 2, 2, 2, 2, 64, 2]):
        yield Case(
            f"huge-products-{dims[0]}-rank-{len(dims)}",
            lambda f, x: getattr(f, name)(x * 0.3) > -1e-3,
            [np.sort(random("float32", dims, low=1e12, high=1e15))],
            check=lambda positive: bool((positive == expected).all()),
        )


def _gelu_cases(dtype: ca.DType) -> Iterator[Case]:
    yield from unary_cases("gelu", low=-12, high=12)(dtype)
    tanh_cases = unary_cases("gelu", low=-12, high=12, approximate=True)(dtype)
    yield Case("approximate", op("gelu", approximate=True), next(tanh_cases).inputs)


def _silu_cases(dtype: ca.DType) -> Iterator[Case]:
    yield from unary_cases("silu", low=-20, high=20)(dtype)
    yield Case("tail", op("silu"), [np.linspace(-760, 0, 1521).astype(dtype)])


def _bad_axes(name: str) -> list[Invalid]:
    return [
        Invalid(lambda f: getattr(f, name)([1.0], axis=1), ca.ShapeError, "out of range"),
        Invalid(lambda f: getattr(f, name)(1.0), ca.ShapeError, "a scalar has no axes"),
        Invalid(lambda f: getattr(f, name)([1.0], axis=(0,)), ca.ArgumentError, "an integer"),
    ]


_LOGITS = [array([[0, math.log(3)], [1000, 1000], [-INF, 5], [-INF, -INF], [INF, 0], [0, NAN]])]
_POINTS = [array([-INF, -3, -1, 0, 1, 3, INF, NAN])]

_ALONG_AN_AXIS = Usage(lambda c, x: c.apply(x, axis=c.axis(x)), ARRAYS)


RECORDS = [
    OpRecord(
        "softmax",
        layer_bounds.SOFTMAX,
        _softmax_cases("softmax"),
        known=[
            Case(
                "rows", op("softmax"), _LOGITS, [[0.25, 0.75], [0.5, 0.5], [0, 1], *[[NAN] * 2] * 3]
            ),
            Case("half-sum", op("softmax"), [np.zeros(2**17, "float16")], 2.0**-17),
            *_of_huge_products("softmax", [True, True]),
        ],
        invalid=_bad_axes("softmax"),
        usage=_ALONG_AN_AXIS,
    ),
    OpRecord(
        "log_softmax",
        layer_bounds.LOG_SOFTMAX,
        _softmax_cases("log_softmax"),
        known=[
            Case(
                "rows",
                op("log_softmax"),
                _LOGITS,
                [*np.log([[0.25, 0.75], [0.5, 0.5]]).tolist(), [-INF, 0], *[[NAN] * 2] * 3],
            ),
            Case("far-apart", op("log_softmax"), [array([0, -1000])], [0, -1000]),
            *_of_huge_products("log_softmax", [False, True]),
        ],
        invalid=_bad_axes("log_softmax"),
        usage=_ALONG_AN_AXIS,
    ),
    OpRecord(
        "gelu",
        layer_bounds.GELU,
        _gelu_cases,
        known=[
            Case(
                "points",
                op("gelu"),
                _POINTS,
                [0, -0.004049694, -0.158655254, 0, 0.841344746, 2.995950306, INF, NAN],
            ),
            Case(
                "approximate",
                op("gelu", approximate=True),
                _POINTS,
                [0, -0.003637392, -0.158808009, 0, 0.841191991, 2.996362608, INF, NAN],
            ),
        ],
        invalid=[
            Invalid(lambda f: op("gelu", approximate="tanh")(f, 1.0), ca.ArgumentError, "True or")
        ],
        usage=Usage(lambda c, x: c.apply(x, approximate=c.chance()), is_elementwise=True),
    ),
    OpRecord(
        "silu",
        layer_bounds.SILU,
        _silu_cases,
        known=[
            Case(
                "points",
                op("silu"),
                _POINTS,
                [0, -0.142277620, -0.268941421, 0, 0.731058579, 2.857722380, INF, NAN],
            ),
            Case("tail", op("silu"), [array(-50)], -9.643749240e-21),
        ],
    ),
]
