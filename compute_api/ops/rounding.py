"""Rounding to whole numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compute_api.dtypes import FLOAT
from compute_api.ops.family import OpFamily
from compute_api.ops.formulas import copy_sign
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class RoundingOps(OpFamily):
    """Rounding to whole numbers. The result has the dtype of `x`, and its sign even at 0."""

    @primitive(FLOAT, core=True)
    def floor(self, x: Operand) -> Value:
        """The greatest whole number that is not above `x`.

        >>> ca.evaluate(f.floor([-1.5, 1.5]))
        array([-2.,  1.], dtype=float32)
        """
        return self._unary("floor", x)

    @composite(FLOAT)
    def ceil(self, x: Operand) -> Value:
        """The least whole number that is not below `x`.

        >>> ca.evaluate(f.ceil([-0.5, 1.5]))
        array([-0.,  2.], dtype=float32)
        """
        return self._unary("ceil", x)

    @composite(FLOAT)
    def round(self, x: Operand) -> Value:
        """The nearest whole number. A half goes away from zero.

        >>> ca.evaluate(f.round([-0.5, 1.4, 2.5]))
        array([-1.,  1.,  3.], dtype=float32)
        """
        return self._unary("round", x)

    @composite(FLOAT)
    def round_even(self, x: Operand) -> Value:
        """The nearest whole number. A half goes to the even one.

        >>> ca.evaluate(f.round_even([-0.5, 1.5, 2.5]))
        array([-0.,  2.,  2.], dtype=float32)
        """
        return self._unary("round_even", x)


@default_body("ceil")
def _ceil(f: Function, x: Value) -> Value:
    return -f.floor(-x)


@default_body("round")
def _round(f: Function, x: Value) -> Value:
    # The sum in `floor(x + 0.5)` would round: up from just below a half, and at large odd numbers.
    whole = f.floor(size := abs(x))
    return copy_sign(f, f.where(size - whole >= 0.5, whole + 1, whole), x)


@default_body("round_even")
def _round_even(f: Function, x: Value) -> Value:
    whole = f.floor(size := abs(x))
    fraction, half = size - whole, whole * 0.5
    up = f.where(f.floor(half) == half, fraction > 0.5, fraction >= 0.5)
    return copy_sign(f, f.where(up, whole + 1, whole), x)
