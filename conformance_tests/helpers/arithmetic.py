"""What the records of the binary, special and gamma families share."""

import math
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType
from conformance_tests.bounds import Step
from conformance_tests.inputs import array
from conformance_tests.records import Case, Invalid, op
from reference_backend.precision import wide

# Any error at all lets a backend that flushes subnormals be off by the least normal number.
ROOM_TO_FLUSH = math.ulp(0)


def limits(dtype: DType) -> tuple[float, float]:
    """The least normal and the greatest finite magnitude that `dtype` is computed with."""
    info = ml_dtypes.finfo(dtypes.real_part(dtypes.accumulator(dtype)))
    return float(info.smallest_normal), float(info.max)


def table(name: str, title: str, dtype: str, *rows: tuple[Any, ...]) -> Case:
    """A case with known answers. Each row holds the operands, then the answer."""
    *operands, answers = (array(column, dtype) for column in zip(*rows, strict=True))
    return Case(title, op(name), operands, answers)


def invalid_pairs(name: str) -> list[Invalid]:
    """Breaks each constraint on the two operands of an elementwise op."""

    def use(x: Any, y: Any, **attributes: Any) -> Callable[[ca.Function], object]:
        return lambda f: op(name, **attributes)(f, x, y)

    vector, matrix, cube = (np.ones(dims, np.float32) for dims in ([2], [2, 3], [2, 3, 3]))
    return [
        Invalid(use(vector, np.ones(2)), ca.DTypeError, "expected one dtype"),
        Invalid(use(np.ones(2, np.float16), 1e10), ca.DTypeError, "does not fit"),
        Invalid(use(vector, "1"), ca.ArgumentError, "expected numbers"),
        Invalid(use(matrix, vector), ca.ShapeError, "cannot broadcast"),
        Invalid(use(matrix, vector, broadcast_axes=[1]), ca.ShapeError, "cannot broadcast"),
        Invalid(use(matrix, vector, broadcast_axes=[2]), ca.ShapeError, "out of range"),
        Invalid(use(matrix, vector, broadcast_axes=[0, 1]), ca.ShapeError, "one for each axis"),
        Invalid(use(cube, matrix, broadcast_axes=[1, 0]), ca.ShapeError, "increasing"),
        Invalid(use(cube, matrix, broadcast_axes=[0, 0]), ca.ShapeError, "twice"),
        Invalid(use(matrix, vector, broadcast_axes=[0.0]), ca.ArgumentError, "integer"),
    ]


def selection_error(step: Step) -> Any:
    """A backend that compares subnormals as zero may pick any of those that then tie."""
    (result,) = step.results
    if result.dtype not in dtypes.FLOAT:
        return 0
    operands, (tiny, _) = np.stack([wide(x) for x in step.operands]), limits(result.dtype)
    is_small = np.abs(operands) < tiny
    small = np.where(is_small, operands, 0)
    is_tied = (np.abs(wide(result)) < tiny) & (is_small.sum(0) > 1) & small.any(0)
    return np.where(is_tied, np.maximum(np.ptp(small, axis=0) - tiny, ROOM_TO_FLUSH), 0)
