"""Cases for the batch norms."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.cases.norms import (
    FAR_FROM_ZERO,
    STANDARDISED,
    awkward_rows,
    invalid_norms,
    vectors,
)
from conformance_tests.choices import Choices
from conformance_tests.helpers import layer_bounds
from conformance_tests.helpers.usages import draw_epsilon
from conformance_tests.inputs import LARGE, array, random, special_pairs
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage
from reference_backend.kernels.batch_norms import as_rows


def _operands(name: str, x: HostArray, axis: int, dtype: ca.DType) -> list[HostArray]:
    """`x`, and the op's other operands with vectors of `dtype`."""
    scale, offset = vectors(dtype, x.shape[axis], 2)
    if name == "batch_norm_training":
        return [x, scale, offset]
    with np.errstate(all="ignore"):
        rows = np.nan_to_num(as_rows(x, axis)) if x.size else np.ones((len(scale), 1))
        statistics = [rows.mean(1).astype(dtype), rows.var(1).astype(dtype)]
    if name == "batch_norm_inference":
        return [x, scale, offset, *statistics]
    return [random(x.dtype, x.shape, 7), x, scale, *statistics]


def _cases(name: str) -> Callable[[ca.DType], Iterator[Case]]:
    def cases(dtype: ca.DType) -> Iterator[Case]:
        def case(
            label: str, x: HostArray, axis: int = -1, of: ca.DType = dtype, epsilon: float = 1e-5
        ) -> Case:
            call = op(name, feature_axis=axis, epsilon=epsilon)
            return Case(label, call, _operands(name, x, axis, of))

        wide = dtypes.accumulator(dtype)
        yield case("features-last", random(dtype, [4, 9, 9, 17]))
        yield case("awkward", awkward_rows(dtype, LARGE).T, of=wide)
        yield case("special", np.stack(special_pairs(dtype)), of=wide)
        yield case("empty-batch", random(dtype, [0, 3]))
        if dtype == dtypes.float32:
            yield case("features-second", random(dtype, [4, 17, 9, 9]), 1, epsilon=2)
            yield case("awkward-rows", awkward_rows(dtype, 67), 0)
            yield case("no-features", random(dtype, [3, 0]))
            yield case("vector", random(dtype, [5]))
            yield case("rank-7", random(dtype, [3, 1, 2, 2, 8, 8, 8]), 3)
        if dtype == dtypes.float32 and name == "batch_norm_training":
            yield case("overflow-meets-infinity", array([[3e38], [3e38], [3e38], [-np.inf]]))
        if dtype == dtypes.float32 and name == "batch_norm_gradient":
            operands = array([[np.inf], [2e-38], [1], [0], [16]])
            yield Case("infinity-times-underflow", op(name, feature_axis=0), list(operands))

    return cases


def _large_batch(dims: list[int], axis: int) -> Case:
    """Running sums of so many terms lose the mean by far more than the standard deviation."""
    rows = np.resize(FAR_FROM_ZERO, (dims[axis], int(np.prod(dims)) // dims[axis]))
    return Case(
        f"large-batch-axis-{axis}",
        lambda f, x: f.batch_norm_training(x, 1, 0, feature_axis=axis)[1:],
        [np.moveaxis(rows.reshape(dims[axis], *np.delete(dims, axis)), 0, axis)],
        check=lambda mean, variance: bool(
            np.allclose(mean, 10001.5, rtol=0, atol=0.03) and np.allclose(variance, 1.25, rtol=1e-3)
        ),
    )


def _use_batch_norm(c: Choices, x: ca.Value) -> Any:
    axis, dtype = c.axis(x), dtypes.accumulator(x.dtype)

    def vector() -> ca.Value:
        return c.operand(dtype, [x.dims[axis]])

    if c.op == "batch_norm_training":
        operands = [x, vector(), vector()]
    elif c.op == "batch_norm_inference":
        operands = [x, vector(), vector(), vector(), abs(vector())]
    else:
        operands = [c.operand(x.dtype, x.dims), x, vector(), vector(), abs(vector())]
    return c.apply(*operands, feature_axis=axis, epsilon=draw_epsilon(c))


RECORDS = [
    OpRecord(
        "batch_norm_inference",
        layer_bounds.BATCH_NORM_INFERENCE,
        _cases("batch_norm_inference"),
        known=[
            Case(
                "features-first",
                op("batch_norm_inference", epsilon=1, feature_axis=0),
                [array([[1, 5], [2, 8]]), *array([[2, -3], [10, 20], [1, 2], [3, 8]])],
                [[10, 14], [20, 14]],
            ),
            Case(
                "single-statistics",
                lambda f, x, *statistics: f.batch_norm_inference(x, 1, 0, *statistics, epsilon=0),
                [array([[0], [40000]], "float16"), array([80000]), array([1.6e9])],
                [[-2], [-1]],
            ),
        ],
        invalid=invalid_norms(
            "batch_norm_inference", "feature_axis", 1, ["scale", "offset", "mean", "variance"]
        ),
        usage=Usage(_use_batch_norm, ARRAYS),
    ),
    OpRecord(
        "batch_norm_training",
        layer_bounds.BATCH_NORM_TRAINING,
        _cases("batch_norm_training"),
        known=[
            Case(
                "far-from-zero",
                lambda f, x: f.batch_norm_training(x, 1, 0, epsilon=0),
                [FAR_FROM_ZERO[:, None]],
                (STANDARDISED[:, None], 10001.5, 1.25),
            ),
            Case(
                "scaled",
                op("batch_norm_training", epsilon=3, feature_axis=0),
                [array([[1, 3], [8, 6]]), array([2, 4]), array([10, 20])],
                ([[9, 11], [22, 18]], [2, 7], 1),
            ),
            Case(
                "single-statistics",
                lambda f, x: f.batch_norm_training(x, 1, 0),
                [array([[20000], [60000]], "float16")],
                ([[-1], [1]], 40000, 4e8),
            ),
            _large_batch([32, 32, 32, 8], 3),
            _large_batch([32, 8, 32, 32], 1),
        ],
        invalid=invalid_norms("batch_norm_training", "feature_axis", 1, ["scale", "offset"]),
        usage=Usage(_use_batch_norm, ARRAYS),
    ),
    OpRecord(
        "batch_norm_gradient",
        layer_bounds.BATCH_NORM_GRADIENT,
        _cases("batch_norm_gradient"),
        known=[
            Case(
                "far-from-zero",
                lambda f, grad, x: f.batch_norm_gradient(grad, x, 3, 10001.5, 1.25, epsilon=1),
                [array([[4], [0], [0], [0]]), FAR_FROM_ZERO[:, None]],
                ([[4], [-8 / 3], [-4 / 3], [0]], -4, 4),
            ),
        ],
        invalid=[
            *invalid_norms("batch_norm_gradient", "feature_axis", 2, ["scale", "mean", "variance"]),
            Invalid(
                lambda f: f.batch_norm_gradient([1.0], [1.0, 2.0], 1, 0, 1),
                ca.ShapeError,
                "expected those of x",
            ),
            Invalid(
                lambda f: f.batch_norm_gradient(array([1], "float16"), array([1]), 1, 0, 1),
                ca.DTypeError,
                "expected one dtype",
            ),
        ],
        usage=Usage(_use_batch_norm, ARRAYS),
    ),
]
