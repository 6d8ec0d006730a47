"""Comparisons, and choices made by them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.checks import as_bool
from compute_api.dtypes import ALL, BOOL, COMPLEX, REAL
from compute_api.errors import DTypeError
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class CompareOps(OpFamily):
    """Comparisons follow IEEE 754: NaN is unequal to everything, and the two zeros are equal.

    With `total_order=True`, floats are ordered by their bits instead, subnormals included:
    `-NaN < -inf < negatives < -0 < +0 < positives < +inf < +NaN`.
    """

    @primitive(ALL, core=True)
    def equal(
        self,
        x: Operand,
        y: Operand,
        *,
        total_order: bool = False,
        broadcast_axes: Sequence[int] | None = None,
    ) -> Value:
        """`x == y`.

        >>> ca.evaluate(f.equal([1.0, 2.0, np.nan], 2)).tolist()
        [False, True, False]
        """
        return self._compare("equal", x, y, total_order, broadcast_axes)

    @composite(ALL)
    def not_equal(
        self,
        x: Operand,
        y: Operand,
        *,
        total_order: bool = False,
        broadcast_axes: Sequence[int] | None = None,
    ) -> Value:
        """`x != y`.

        >>> ca.evaluate(f.not_equal([1.0, 2.0, np.nan], 2)).tolist()
        [True, False, True]
        """
        return self._compare("not_equal", x, y, total_order, broadcast_axes)

    @primitive(ALL - COMPLEX, core=True)
    def less(
        self,
        x: Operand,
        y: Operand,
        *,
        total_order: bool = False,
        broadcast_axes: Sequence[int] | None = None,
    ) -> Value:
        """`x < y`.

        >>> ca.evaluate(f.less([1.0, 2.0, np.nan], 2)).tolist()
        [True, False, False]
        """
        return self._compare("less", x, y, total_order, broadcast_axes)

    @composite(ALL - COMPLEX)
    def less_equal(
        self,
        x: Operand,
        y: Operand,
        *,
        total_order: bool = False,
        broadcast_axes: Sequence[int] | None = None,
    ) -> Value:
        """`x <= y`.

        >>> ca.evaluate(f.less_equal([1.0, 2.0, np.nan], 2)).tolist()
        [True, True, False]
        """
        return self._compare("less_equal", x, y, total_order, broadcast_axes)

    @composite(ALL - COMPLEX)
    def greater(
        self,
        x: Operand,
        y: Operand,
        *,
        total_order: bool = False,
        broadcast_axes: Sequence[int] | None = None,
    ) -> Value:
        """`x > y`.

        >>> ca.evaluate(f.greater([1.0, 2.0, np.nan], 2)).tolist()
        [False, False, False]
        """
        return self._compare("greater", x, y, total_order, broadcast_axes)

    @composite(ALL - COMPLEX)
    def greater_equal(
        self,
        x: Operand,
        y: Operand,
        *,
        total_order: bool = False,
        broadcast_axes: Sequence[int] | None = None,
    ) -> Value:
        """`x >= y`.

        >>> ca.evaluate(f.greater_equal([1.0, 2.0, np.nan], 2)).tolist()
        [False, True, False]
        """
        return self._compare("greater_equal", x, y, total_order, broadcast_axes)

    @primitive(ALL, core=True, typed_by_result=True)
    def where(self, condition: Operand, on_true: Operand, on_false: Operand) -> Value:
        """`on_true` where the boolean `condition` holds, else `on_false`. All three broadcast.

        >>> ca.evaluate(f.where([True, False], [1, 2], 0))
        array([1, 0], dtype=int32)
        """
        condition = self._typed("condition", condition, BOOL)
        values = self._broadcast(condition, *self._matching(on_true, on_false))
        return self._emit("where", values[1].shape, *values)

    @composite(REAL | BOOL)
    def clamp(self, x: Operand, low: Operand, high: Operand) -> Value:
        """`minimum(maximum(x, low), high)`. All three broadcast.

        So a NaN in any of them wins, and `high` wins over a `low` that is greater.

        >>> ca.evaluate(f.clamp([-5.0, 0.5, 5.0, np.nan], 0, 1))
        array([0. , 0.5, 1. , nan], dtype=float32)
        """
        values = self._broadcast(*self._matching(x, low, high))
        return self._emit("clamp", values[0].shape, *values)

    def _compare(
        self,
        op: str,
        x: Operand,
        y: Operand,
        total_order: bool,
        broadcast_axes: Sequence[int] | None,
    ) -> Value:
        x, y = self._pair(x, y, broadcast_axes)
        if as_bool("total_order", total_order):
            if x.dtype in COMPLEX:
                raise DTypeError(f"{x.dtype} has no total order; expected a real dtype")
            x, y = (total_order_key(self._function, value) for value in (x, y))
        return self._emit(op, x.shape.with_dtype(dtypes.bool_), x, y)


def total_order_key(f: Function, x: Value) -> Value:
    """Integers whose order is the total order of `x`. What is not a float is its own key."""
    if x.dtype not in dtypes.ANY_FLOAT:
        return x
    bits = f.bitcast(x, dtype=dtypes.signed_like(x.dtype))
    return f.where(bits < 0, bits ^ dtypes.highest(bits.dtype), bits)


@default_body("not_equal")
def _not_equal(f: Function, x: Value, y: Value) -> Value:
    return ~f.equal(x, y)


@default_body("less_equal")
def _less_equal(f: Function, x: Value, y: Value) -> Value:
    return f.less(x, y) | f.equal(x, y)


@default_body("greater")
def _greater(f: Function, x: Value, y: Value) -> Value:
    return f.less(y, x)


@default_body("greater_equal")
def _greater_equal(f: Function, x: Value, y: Value) -> Value:
    return f.less_equal(y, x)


@default_body("clamp")
def _clamp(f: Function, x: Value, low: Value, high: Value) -> Value:
    return f.minimum(f.maximum(x, low), high)
