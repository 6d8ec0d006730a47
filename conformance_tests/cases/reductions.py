"""Cases for reductions."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.reductions import REDUCTION_OF
from conformance_tests.bounds import EXACT, Bound, Step
from conformance_tests.choices import Choices
from conformance_tests.helpers import folds
from conformance_tests.helpers.folds import Measure, terms_for, traps_for, usual
from conformance_tests.helpers.usages import draw_reducer
from conformance_tests.inputs import LARGE, array, random, random_bits, special_pairs
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage

NAN, INF = np.nan, np.inf


def _total(step: Step, measure: Measure) -> HostArray:
    return np.asarray(measure(step.operands[0]).sum(step.attributes["axes"]))


def _total_with_initial(step: Step, i: int, measure: Measure) -> HostArray:
    x, initial = step.operands[i :: len(step.results)]
    return np.asarray(measure(x).sum(step.attributes["axes"]) + measure(initial))


def _mean_error(step: Step) -> Any:
    count = math.prod(step.operands[0].shape[axis] for axis in step.attributes["axes"])
    return folds.error_of_mean(step.results[0], step.magnitudes(), count)


def _cases(name: str, step: str, dtype: ca.DType) -> Iterator[Case]:
    """The cases of the reduction `name`, which repeats the usual op `step`."""
    terms = functools.partial(terms_for, step, dtype)
    yield Case("rows", op(name, axes=-1), [terms([5, LARGE])])
    yield Case("special-pairs", op(name, axes=0), [np.stack(special_pairs(dtype))])
    yield Case("no-terms", op(name, axes=1), [terms([2, 0])])
    if step in ("maximum", "minimum") and dtype in dtypes.FLOAT:
        yield Case("nans-and-zeros-in-rows", op(name, axes=1), [traps_for(step, dtype, [64, 999])])
        yield Case(
            "nans-and-zeros-in-columns", op(name, axes=0), [traps_for(step, dtype, [99, 67])]
        )
    if dtype in (dtypes.float16, dtypes.bfloat16):  # It must not round between the axes.
        yield Case("several-axes", op(name, axes=(0, 2, 3)), [terms([3, 67, 2, 5])])
    if dtype in (dtypes.float32, dtypes.int8):
        yield Case("columns", op(name, axes=0), [terms([301, 33])])
        yield Case("all", op(name), [terms([17, 16, 17])])
        yield Case("apart", op(name, axes=(3, 0, -3), keep_dims=True), [terms([3, 2, 4, 5, 2])])
        yield Case("no-axes", op(name, axes=()), [terms([LARGE])])
        yield Case("scalar", op(name), [terms([])])
        yield Case("no-results", op(name, axes=1), [terms([0, 3])])


def _invalid(name: str, x: Any) -> list[Invalid]:
    return [
        Invalid(lambda f: op(name, axes=1)(f, x), ca.ShapeError, "out of range"),
        Invalid(lambda f: op(name, axes=(0, -1))(f, x), ca.ShapeError, "twice"),
        Invalid(lambda f: op(name, axes=0.5)(f, x), ca.ArgumentError, "must be a sequence"),
        Invalid(lambda f: op(name, keep_dims=1)(f, x), ca.ArgumentError, "True or False"),
    ]


def _use_reduce(c: Choices, x: ca.Value) -> Any:
    if not c.chance(0.25):
        return c.apply(draw_reducer(c, x), x, c.operand(x.dtype), axes=c.axes(x))
    y = c.operand(c.dtype(dtypes.INTEGER), x.dims)
    first, second = draw_reducer(c, x), draw_reducer(c, y)
    return c.apply(
        lambda f, a, i, b, j: (first(f, a, b), second(f, i, j)),
        (x, y),
        (c.operand(x.dtype), c.operand(y.dtype)),
        axes=c.axes(x),
    )


def _record(name: str, bound: Bound, **known: tuple[HostArray, Any]) -> OpRecord:
    """`known` has inputs, and their reductions along the last axis."""
    step = next((step for step, repeated in REDUCTION_OF.items() if repeated == name), "add")
    answers = [
        Case(title.replace("_", "-"), op(name, axes=-1), [x], expected)
        for title, (x, expected) in known.items()
    ]
    invalid = _invalid(name, answers[0].inputs[0].reshape(-1))
    usage = Usage(lambda c, x: c.apply(x, axes=c.axes(x), keep_dims=c.chance()))
    return OpRecord(name, bound, functools.partial(_cases, name, step), answers, invalid, usage)


def _one_among(value: float, others: float, dtype: str = "float32") -> HostArray:
    """A vector that is long enough for a library, with one `value`."""
    return array([others] * 1000 + [value] + [others] * (LARGE - 1001), dtype)


def _position_cases(name: str, step: str, dtype: ca.DType) -> Iterator[Case]:
    yield Case("rows", op(name, axis=-1), [terms_for(step, dtype, [5, LARGE])])
    yield Case("special-pairs", op(name, axis=0), [np.stack(special_pairs(dtype))])
    yield Case("ties", op(name, axis=1, keep_dims=True), [random("int8", [3, 67, 5]).astype(dtype)])
    if dtype in dtypes.FLOAT:
        yield Case("nans-and-zeros", op(name, axis=1), [traps_for(step, dtype, [64, 999])])
    if dtype == dtypes.float32:
        yield Case("one", op(name, axis=0), [array([[NAN, -INF, INF]])])
        yield Case("no-results", op(name, axis=1), [random(dtype, [0, 3])])


def _position_record(name: str, step: str, sign: int) -> OpRecord:
    rows = [[1, 3, 3, 2], [1, NAN, INF, -NAN], [-1, -0.0, 0, -1], [-INF] * 4]
    call, nans = op(name, axis=-1), np.where(np.arange(LARGE) % 700 == 699, NAN, 1)
    known = [
        Case("firsts", call, [sign * array(rows)], [1, 1, 1, 0]),
        Case("first-of-many-nans", call, [array(nans)], 699),
        Case("wide-integers", call, [sign * array([2**53, 2**53 + 1], "int64")], 1),
    ]
    invalid = [
        Invalid(lambda f: call(f, np.zeros((2, 0))), ca.ShapeError, "has size 0"),
        Invalid(lambda f: call(f, f.broadcast_to(0, dims=[2**31 + 1])), ca.ShapeError, "2**31"),
        Invalid(lambda f: call(f, 1), ca.ShapeError, "a scalar has no axes"),
        Invalid(lambda f: op(name, axis=0, keep_dims=1)(f, [1]), ca.ArgumentError, "True or"),
    ]
    usage = Usage(lambda c, x: c.apply(x, axis=c.axis(x), keep_dims=c.chance()), ARRAYS)
    return OpRecord(
        name, EXACT, functools.partial(_position_cases, name, step), known, invalid, usage
    )


def _reduce(reducer: Callable[..., Any], **attributes: Any) -> Callable[..., Any]:
    return lambda f, x, initial: f.reduce(reducer, x, initial, **attributes)


def _with_positions(f: ca.Function, x: ca.Value, initial: ca.Value) -> Any:
    positions = f.iota(shape=x.shape.with_dtype("int32"), axis=-1)
    return f.reduce(folds.first_greatest, (x, positions), (initial, -1), axes=-1)


def _sum_and_peak(f: ca.Function, x: ca.Value, y: ca.Value) -> Any:
    return f.reduce(lambda f, a, p, b, q: (b + a, f.maximum(p, q)), [x, y], [1, 0], axes=0)


def _capped_sum(f: ca.Function, x: ca.Value, caps: ca.Value) -> Any:
    return f.reduce(lambda f, a, b: f.minimum(a + b, caps[1]), x, 0, axes=-1)


def _by_table(f: ca.Function, x: ca.Value, table: ca.Value) -> Any:
    return f.reduce(lambda f, a, b: f.take(f.take(table, a), b), x, 0, axes=-1)


def _log_add_exp(f: ca.Function, a: ca.Value, b: ca.Value) -> ca.Value:
    return f.maximum(a, b) + f.log1p(f.exp(-abs(a - b)))


def _reduce_cases(dtype: ca.DType) -> Iterator[Case]:
    x, initial = random(dtype, [3, 5, 7], low=0, high=1.5), random(dtype, [], 1)
    yield Case("in-order", _reduce(folds.last_nonzero, axes=(0, 2)), [x, initial])
    for step in folds.usual_ops_for(dtype):
        if step in ("add", "maximum") or dtype in (dtypes.float16, dtypes.float32, dtypes.int32):
            inputs = [terms_for(step, dtype, dims) for dims in ([2, LARGE], [])]
            yield Case(step, _reduce(usual(step), axes=1), inputs)
    if dtype == dtypes.int32:  # However many passes it takes, `initial` counts once.
        long = [random(dtype, [70_001, 2]), array(1000, "int32")]
        yield Case("long-sum", _reduce(usual("add"), axes=0), long)
    if dtype not in dtypes.COMPLEX:
        yield Case("with-positions", _with_positions, [random(dtype, [3, 67]), initial])
    if dtype in dtypes.FLOAT:
        yield Case("log-add-exp", _reduce(_log_add_exp, axes=0), [random(dtype, [9, 5]), initial])
    if dtype in (dtypes.float32, dtypes.int32):
        call = _reduce(folds.last_nonzero, axes=1, keep_dims=True)
        yield Case("no-terms", call, [random(dtype, [2, 0]), initial])
        yield Case("no-results", call, [random(dtype, [0, 2]), initial])
        yield Case("scalar", _reduce(folds.last_nonzero), [random(dtype, [], 2), initial])
        yield Case("long", _with_positions, [random(dtype, [2, LARGE]), initial])
        yield Case("two-usual", _sum_and_peak, [x, random_bits("int8", x.shape)])
        yield Case("branching", _reduce(folds.branching_maximum, axes=1), [x, initial])
        yield Case("by-a-call", _reduce(lambda f, a, b: f.call(usual("add"), a, b)), [x, initial])


_ADD, _MAXIMUM = usual("add"), usual("maximum")
_SUMS_MODULO_3 = array([[0, 1, 2], [1, 2, 0], [2, 0, 1]], "int32")

_REDUCE = OpRecord(
    "reduce",
    folds.region_bound("reducer", _total_with_initial),
    _reduce_cases,
    known=[
        Case(
            "initial-counts-once",
            _reduce(_ADD),
            [array([1] * LARGE, "int32"), array(10, "int32")],
            LARGE + 10,
        ),
        Case(
            "adds-in-float32",
            _reduce(_ADD),
            [array([1] * 511, "bfloat16"), array(1, "bfloat16")],
            512,
        ),
        Case("keeps-nan", _reduce(_MAXIMUM), [_one_among(NAN, 1), array(-INF)], NAN),
        Case(
            "positive-zero-wins",
            _reduce(_MAXIMUM),
            [_one_among(0, -0.0), array(-INF)],
            check=folds.is_positive_zero,
        ),
        Case("row-major", _reduce(folds.last_nonzero), [array([[1, 2], [3, 0]]), array(9)], 3),
        Case("with-positions", _with_positions, [array([1, 7, 7, 2]), array(-INF)], (7, 1)),
        Case("captures", _capped_sum, [array([[1, 2, 3], [4, 5, 6]]), array([0, 10])], [6, 10]),
        Case(
            "looks-up", _by_table, [array([[1, 2, 2], [1, 1, 1]], "int32"), _SUMS_MODULO_3], [2, 0]
        ),
    ],
    invalid=[
        Invalid(lambda f: f.reduce(_ADD, [1], 0, axes=1), ca.ShapeError, "out of range"),
        Invalid(lambda f: f.reduce(_ADD, [1], [0]), ca.ShapeError, "expected a scalar"),
        Invalid(lambda f: f.reduce(_ADD, [1], array(0)), ca.DTypeError, "initial has dtype"),
        Invalid(lambda f: f.reduce(_ADD, [array([1])], 0), ca.ArgumentError, "a sequence"),
        Invalid(lambda f: f.reduce(_ADD, [array([1])], [0, 0]), ca.ShapeError, "1 entries"),
        Invalid(
            lambda f: f.reduce(folds.first_greatest, [array([1]), array([1, 2])], [0, 0]),
            ca.ShapeError,
            "expected equal sizes",
        ),
        Invalid(lambda f: f.reduce(lambda f, a: a, [1], 0), ca.ArgumentError, "2 values"),
        Invalid(lambda f: f.reduce(lambda f, a, b: (a, b), [1], 0), ca.ArgumentError, "expected 1"),
        Invalid(lambda f: f.reduce(lambda f, a, b: a < b, [1], 0), ca.DTypeError, "expected int32"),
        Invalid(lambda f: f.reduce(folds.with_effects, [True], True), ca.ArgumentError, "effects"),
    ],
    usage=Usage(_use_reduce),
)

_BITS = array([[12, 10, 14], [-1, 5, 7]], "int8")
_TRUTHS = array([[1, 1, 1], [0, 1, 1], [0, 0, 0]], "bool")

RECORDS = [
    _REDUCE,
    _record(
        "reduce_sum",
        folds.fold_bound("sum", folds.error_of_sum, _total),
        rows=(array([[1, 2], [3, 4]]), [3, 7]),
        wraps=(array([100, 100, 100], "int8"), 44),
        wide_integers=(array([2**53, 1], "int64"), 2**53 + 1),
        adds_in_float32=(array([1] * 4096, "bfloat16"), 4096),
        passes_the_largest_half=(array([60000, 60000, -60000], "float16"), 60000),
        keeps_nan=(_one_among(NAN, 1), NAN),
        nothing=(array([]), 0),
    ),
    _record(
        "reduce_prod",
        folds.fold_bound(folds.PRODUCT_TEXT, folds.error_of_product, _total, signed_zeros=True),
        rows=(array([[2, 3], [-0.0, 4], [0, INF]]), [6, -0.0, NAN]),
        wraps=(array([7, 7, 7], "uint8"), 87),
        multiplies_in_float32=(array([1024, 1024, 1 / 1024, 1 / 1024], "float16"), 1),
        complex=(array([1j, 1j, 2 + 1j], "complex64"), -2 - 1j),
        nothing=(array([]), 1),
    ),
    _record(
        "reduce_max",
        EXACT,
        rows=(array([[1, 2], [-0.0, 0], [0, -0.0], [INF, NAN]]), [2, 0.0, 0.0, NAN]),
        keeps_nan=(_one_among(NAN, 1), NAN),
        keeps_negative_nan=(_one_among(-NAN, 1, "bfloat16"), NAN),
        positive_zero_wins=(_one_among(0, -0.0), 0.0),
        negative_zero_stays=(_one_among(-0.0, -1), -0.0),
        nothing=(array([]), -INF),
        no_integers=(array([], "int8"), -128),
    ),
    _record(
        "reduce_min",
        EXACT,
        rows=(array([[1, 2], [-0.0, 0], [0, -0.0], [-INF, NAN]]), [1, -0.0, -0.0, NAN]),
        keeps_nan=(_one_among(NAN, 1, "float16"), NAN),
        negative_zero_wins=(_one_among(-0.0, 0), -0.0),
        positive_zero_stays=(_one_among(0, 1), 0.0),
        lowest_integer=(array([5, -128], "int8"), -128),
        nothing=(array([]), INF),
    ),
    _record(
        "reduce_mean",
        Bound("sum, over the count", _mean_error, signed_zeros=False),
        rows=(array([[1, 2], [3, 4]]), [1.5, 3.5]),
        counts_past_the_largest_half=(array([3] * 70000, "float16"), 3),
        nothing=(array([]), NAN),
    ),
    _record(
        "reduce_and",
        EXACT,
        bits=(_BITS, [8, 5]),
        truths=(_TRUTHS, [True, False, False]),
        nothing=(array([], "uint8"), 255),
    ),
    _record("reduce_or", EXACT, bits=(_BITS, [14, -1]), truths=(_TRUTHS, [True, True, False])),
    _record("reduce_xor", EXACT, bits=(_BITS, [8, -3]), truths=(_TRUTHS, [True, False, False])),
    _position_record("argmax", "maximum", 1),
    _position_record("argmin", "minimum", -1),
]
