"""Cases for the norms along one axis, and the inputs that they share with the batch norms."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.choices import Choices
from conformance_tests.helpers import layer_bounds
from conformance_tests.helpers.usages import draw_epsilon
from conformance_tests.inputs import LARGE, array, random, special_pairs
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage

FAR_FROM_ZERO = array([10000, 10001, 10002, 10003])
STANDARDISED = np.array([-1.5, -0.5, 0.5, 1.5]) / math.sqrt(1.25)


def vectors(dtype: ca.DType, size: int, count: int) -> list[HostArray]:
    """Operands with an element for each feature."""
    return [random(dtype, [size], seed) for seed in range(1, count + 1)]


def awkward_rows(dtype: ca.DType, length: int) -> HostArray:
    """Rows that are usual, far from zero, constant, nearly constant, spiky and not finite."""
    rows = random("float64", [9, length])
    rows[1] += 10000 if dtype.itemsize > 2 else 100
    rows[2], rows[3], rows[4] = 0, 3, rows[4] / 1000
    rows[5, 0], rows[6, -1], rows[7, 1], rows[8] = 3000, np.nan, np.inf, rows[8] * 1000
    return rows.astype(dtype)


def invalid_norms(name: str, axis: str, arrays: int, names: Sequence[str]) -> list[Invalid]:
    """For a norm whose operands are some `arrays`, then a vector for each of `names`."""

    def call(x: Any = ((1.0, 2.0),), **changes: Any) -> Callable[[ca.Function], object]:
        operands = [changes.pop(vector, 1) for vector in names]
        return lambda f: getattr(f, name)(*[x] * arrays, *operands, **changes)

    invalid = [
        Invalid(call(1.0), ca.ShapeError, "a scalar has no axes"),
        Invalid(call(**{axis: 2}), ca.ShapeError, "out of range"),
        Invalid(call(epsilon=-1e-5), ca.ArgumentError, "at least 0"),
        Invalid(call(epsilon=math.nan), ca.ArgumentError, "finite"),
        Invalid(call(epsilon=1e39), ca.ArgumentError, "must fit float32"),
    ]
    for vector in names:
        half = {vector: np.float16(1)}
        invalid += [
            Invalid(call(**{vector: [1, 2, 3]}), ca.ShapeError, f"{vector} has sizes (3,)"),
            Invalid(call(array([1]), **half), ca.DTypeError, f"{vector} has dtype float16"),
        ]
    return invalid


def _cases(name: str, count: int) -> Callable[[ca.DType], Iterator[Case]]:
    def cases(dtype: ca.DType) -> Iterator[Case]:
        def case(label: str, x: HostArray, of: ca.DType = dtype, **attributes: Any) -> Case:
            size = x.shape[attributes.get("axis", -1)]
            return Case(label, op(name, **attributes), [x, *vectors(of, size, count)])

        yield case("awkward", awkward_rows(dtype, 67))
        yield case("long-columns", awkward_rows(dtype, LARGE).T, dtypes.accumulator(dtype), axis=0)
        yield case("special", np.stack(special_pairs(dtype), axis=1))
        yield case("empty-axis", random(dtype, [2, 0]))
        if dtype == dtypes.float32:
            yield case("long-rows", awkward_rows(dtype, LARGE), epsilon=1e-12)
            yield case("no-rows", random(dtype, [0, 2]))
            yield case("one-element", random(dtype, [3, 1]))
            yield case("large-epsilon", random(dtype, [16, 17, 31]), axis=-2, epsilon=2)
            yield case("rank-7", random(dtype, [3, 1, 2, 2, 8, 8, 8]), axis=3)
            yield Case("scalars", op(name), [random(dtype, [8]), *array([2, 3][:count])])

    return cases


def _use_norm(c: Choices, x: ca.Value) -> Any:
    axis, count = c.axis(x), 1 if c.op == "rms_norm" else 2
    weights = [c.operand(x.dtype, [x.dims[axis]] * c.chance(0.7)) for _ in range(count)]
    return c.apply(x, *weights, axis=axis, epsilon=draw_epsilon(c))


RECORDS = [
    OpRecord(
        "layer_norm",
        layer_bounds.LAYER_NORM,
        _cases("layer_norm", 2),
        known=[
            Case(
                "scaled",
                op("layer_norm", epsilon=3),
                [array([[1, 3], [8, 6]]), array([2, 4]), array([10, 20])],
                [[9, 22], [11, 18]],
            ),
            Case(
                "far-from-zero",
                lambda f, x: f.layer_norm(x, 1, 0, epsilon=0),
                [FAR_FROM_ZERO],
                STANDARDISED,
            ),
            Case(
                "half-squares",
                lambda f, x: f.layer_norm(x, 1, 0),
                [array([-60000, 60000], "float16")],
                [-1, 1],
            ),
        ],
        invalid=invalid_norms("layer_norm", "axis", 1, ["scale", "offset"]),
        usage=Usage(_use_norm, ARRAYS),
    ),
    OpRecord(
        "rms_norm",
        layer_bounds.RMS_NORM,
        _cases("rms_norm", 1),
        known=[
            Case("scaled", op("rms_norm", epsilon=75), [array([1, -7]), array([10, 20])], [1, -14]),
            Case(
                "half-squares",
                lambda f, x: f.rms_norm(x, 1),
                [array([-60000, 60000], "float16")],
                [-1, 1],
            ),
        ],
        invalid=invalid_norms("rms_norm", "axis", 1, ["scale"]),
        usage=Usage(_use_norm, ARRAYS),
    ),
]
