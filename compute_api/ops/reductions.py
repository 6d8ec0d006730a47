"""Ops that reduce axes away."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar, cast

from compute_api import dtypes
from compute_api.checks import as_bool, canonical_axes, canonical_axis
from compute_api.dtypes import ALL, BOOL, FLOAT, INEXACT, INTEGER, NUMBER, REAL
from compute_api.errors import ShapeError
from compute_api.named_sizes import surely
from compute_api.ops.family import widen
from compute_api.ops.folding import FoldingFamily, Values, combining, fold, halves
from compute_api.ops.scalar_regions import apply_region, usual_ops
from compute_api.program import Region
from compute_api.registry import composite, default_body, primitive
from compute_api.shapes import Dims, Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function

Results = TypeVar("Results")

REDUCTION_OF = {
    "add": "reduce_sum",
    "mul": "reduce_prod",
    "maximum": "reduce_max",
    "minimum": "reduce_min",
    "bitwise_and": "reduce_and",
    "bitwise_or": "reduce_or",
    "bitwise_xor": "reduce_xor",
}
"""The reduction that repeats each usual op."""


class ReductionOps(FoldingFamily):
    """Reductions over `axes`, by default all. `keep_dims` leaves those axes with size 1."""

    @composite(ALL, sample=lambda f, x: f.reduce(lambda f, a, b: b, x, x[0, 0]))
    def reduce(
        self,
        reducer: Callable[..., Results],
        x: Operand,
        initial: Operand,
        *,
        axes: int | Sequence[int] | None = None,
        keep_dims: bool = False,
    ) -> Results:
        """Combines the scalar `initial` and then the elements, by `reducer(f, earlier, later)`.

        The reducer works on scalars and may use outer values. It must be associative, because any
        grouping may be used. It need not commute: elements keep their row-major order, and
        `initial` counts exactly once. A reducer that is just `add` or `mul` accumulates 16-bit
        floats in `float32`.

        `x` may be a tuple of values or arrays of equal sizes, with a tuple of initial values. The
        call is then `reducer(f, *earlier, *later)`, and both it and the op return a tuple.

        >>> ca.evaluate(f.reduce(lambda f, a, b: a + b, [[1, 2], [3, 4]], 100, axes=1))
        array([103, 107], dtype=int32)
        """
        arrays, initials, many = self._fold_operands(x, initial)
        axes = _sorted_axes(axes, arrays[0].rank)
        region = self._reducer("reducer", reducer, initials)
        shapes = [array.shape.without_axes(axes) for array in arrays]
        results = self._emit_many("reduce", shapes, *arrays, *initials, reducer=region, axes=axes)
        results = tuple(self._keeping(result, axes, keep_dims) for result in results)
        return cast(Results, results if many else results[0])

    @primitive(NUMBER, core=True)
    def reduce_sum(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """The sum, in any order. Integers wrap; 16-bit floats add up in `float32`.

        >>> ca.evaluate(f.reduce_sum([[1, 2], [3, 4]], axes=1))
        array([3, 7], dtype=int32)
        """
        return self._reduction("reduce_sum", x, axes, keep_dims)

    @composite(NUMBER)
    def reduce_prod(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """The product, in any order. Integers wrap; 16-bit floats multiply in `float32`.

        >>> ca.evaluate(f.reduce_prod([[1, 2], [3, 4]], axes=1))
        array([ 2, 12], dtype=int32)
        """
        return self._reduction("reduce_prod", x, axes, keep_dims)

    @primitive(REAL | BOOL, core=True)
    def reduce_max(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """The greatest element. NaN wins, and +0 beats -0. With none, the dtype's lowest value.

        >>> ca.evaluate(f.reduce_max([[1, 2], [3, 4]], axes=1))
        array([2, 4], dtype=int32)
        """
        return self._reduction("reduce_max", x, axes, keep_dims)

    @composite(REAL | BOOL)
    def reduce_min(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """The least element. NaN wins, and -0 beats +0. With none, the dtype's highest value.

        >>> ca.evaluate(f.reduce_min([[1, 2], [3, 4]], axes=1))
        array([1, 3], dtype=int32)
        """
        return self._reduction("reduce_min", x, axes, keep_dims)

    @composite(INEXACT)
    def reduce_mean(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """The sum over the count. A 16-bit float is rounded only at the end. With none, NaN.

        >>> ca.evaluate(f.reduce_mean([[1.0, 2.0], [3.0, 4.0]], axes=1))
        array([1.5, 3.5], dtype=float32)
        """
        return self._reduction("reduce_mean", x, axes, keep_dims)

    @composite(INTEGER | BOOL)
    def reduce_and(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """Whether all are true; for integers, the bits that are set in all.

        >>> ca.evaluate(f.reduce_and([[True, False], [True, True]], axes=1))
        array([False,  True])
        """
        return self._reduction("reduce_and", x, axes, keep_dims)

    @composite(INTEGER | BOOL)
    def reduce_or(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """Whether any is true; for integers, the bits that are set in any.

        >>> ca.evaluate(f.reduce_or([1, 4, 5]))
        array(5, dtype=int32)
        """
        return self._reduction("reduce_or", x, axes, keep_dims)

    @composite(INTEGER | BOOL)
    def reduce_xor(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """Whether an odd number are true; for integers, the same for each bit.

        >>> ca.evaluate(f.reduce_xor([1, 4, 7]))
        array(2, dtype=int32)
        """
        return self._reduction("reduce_xor", x, axes, keep_dims)

    @composite(REAL | BOOL, sample=lambda f, x: f.argmax(x, axis=0))
    def argmax(self, x: Operand, *, axis: int, keep_dims: bool = False) -> Value:
        """The `int32` position of the first NaN along `axis`, or else of the first greatest.

        The two zeros tie. The axis must have from 1 to 2**31 elements.

        >>> ca.evaluate(f.argmax([[1, 7, 7, 1], [1, 7, np.nan, np.nan]], axis=1))
        array([1, 2], dtype=int32)
        """
        return self._position("argmax", x, axis, keep_dims)

    @composite(REAL | BOOL, sample=lambda f, x: f.argmin(x, axis=0))
    def argmin(self, x: Operand, *, axis: int, keep_dims: bool = False) -> Value:
        """The `int32` position of the first NaN along `axis`, or else of the first least.

        The two zeros tie. The axis must have from 1 to 2**31 elements.

        >>> ca.evaluate(f.argmin([[1, 7, 7, 1], [1, 7, np.nan, np.nan]], axis=1))
        array([0, 2], dtype=int32)
        """
        return self._position("argmin", x, axis, keep_dims)

    def _reduction(
        self, op: str, x: Operand, axes: int | Sequence[int] | None, keep_dims: bool
    ) -> Value:
        """A kernel sees increasing axes, and never `keep_dims`."""
        x = self.as_value(x)
        axes = _sorted_axes(axes, x.rank)
        result = self._emit(op, x.shape.without_axes(axes), x, axes=axes)
        return self._keeping(result, axes, keep_dims)

    def _position(self, op: str, x: Operand, axis: int, keep_dims: bool) -> Value:
        x = self.as_value(x)
        axis = canonical_axis(axis, x.rank)
        if surely(x.dims[axis] < 1, x.dims[axis] > 2**31):
            raise ShapeError(f"axis {axis} has size {x.dims[axis]}; expected 1 to 2**31")
        shape = x.shape.without_axes([axis]).with_dtype(dtypes.int32)
        return self._keeping(self._emit(op, shape, x, axis=axis), (axis,), keep_dims)

    def _keeping(self, result: Value, axes: Dims, keep_dims: bool) -> Value:
        return self._function.expand_dims(
            result, axes=axes if as_bool("keep_dims", keep_dims) else ()
        )


def _sorted_axes(axes: int | Sequence[int] | None, rank: int) -> Dims:
    return tuple(range(rank) if axes is None else sorted(canonical_axes(axes, rank)))


def _count(x: Value, axes: Dims) -> int:
    return math.prod(x.dims[axis] for axis in axes)


def _flipped(x: Value) -> Value:
    """Values in the opposite order. Negation would overflow on an integer."""
    return -x if x.dtype in FLOAT else ~x


def _repeated(f: Function, op: str, x: Value, axes: Dims, empty: int) -> Value:
    if not x.shape.size:
        return f.full(empty, shape=x.shape.without_axes(axes))
    return f.convert(fold(f, combining(f, op), [widen(x)], axes)[0], dtype=x.dtype)


@default_body("reduce")
def _reduce(f: Function, *operands: Value, reducer: Region[Value], axes: Dims) -> Values:
    arrays, initials = halves(operands)
    dims = arrays[0].shape.without_axes(axes).dims
    starts = [f.broadcast_to(initial, dims=dims) for initial in initials]
    if not arrays[0].shape.size:
        return starts

    def usual(op: str, x: Value, start: Value) -> Value:
        total = getattr(f, REDUCTION_OF[op])(widen(x), axes=axes)
        return f.convert(getattr(f, op)(widen(start), total), dtype=x.dtype)

    if ops := usual_ops(reducer.program):
        return list(map(usual, ops, arrays, starts))
    combine = functools.partial(apply_region, f, reducer)
    return combine(*starts, *fold(f, combine, arrays, axes))


@default_body("reduce_prod")
def _reduce_prod(f: Function, x: Value, *, axes: Dims) -> Value:
    return _repeated(f, "mul", x, axes, empty=1)


@default_body("reduce_min")
def _reduce_min(f: Function, x: Value, *, axes: Dims) -> Value:
    return _flipped(f.reduce_max(_flipped(x), axes=axes))


@default_body("reduce_mean")
def _reduce_mean(f: Function, x: Value, *, axes: Dims) -> Value:
    return f.convert(f.reduce_sum(widen(x), axes=axes) / _count(x, axes), dtype=x.dtype)


@default_body("reduce_and")
def _reduce_and(f: Function, x: Value, *, axes: Dims) -> Value:
    return ~f.reduce_or(~x, axes=axes)


@default_body("reduce_or")
def _reduce_or(f: Function, x: Value, *, axes: Dims) -> Value:
    if x.dtype in BOOL:
        return f.reduce_max(x, axes=axes)
    return _repeated(f, "bitwise_or", x, axes, empty=0)


@default_body("reduce_xor")
def _reduce_xor(f: Function, x: Value, *, axes: Dims) -> Value:
    return _repeated(f, "bitwise_xor", x, axes, empty=0)


@default_body("argmax")
def _argmax(f: Function, x: Value, *, axis: int) -> Value:
    wins = x == f.reduce_max(x, axes=axis, keep_dims=True)
    if x.dtype in FLOAT:
        wins |= x != x
    positions = f.iota(shape=Shape("int32", x.dims), axis=axis)
    return f.reduce_min(f.where(wins, positions, x.dims[axis] - 1), axes=axis)


@default_body("argmin")
def _argmin(f: Function, x: Value, *, axis: int) -> Value:
    return f.argmax(_flipped(x), axis=axis)
