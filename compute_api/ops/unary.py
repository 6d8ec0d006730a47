"""Elementwise ops on one operand: signs, rounding, exponentials and roots."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import FLOAT, INEXACT, INTEGER, NUMBER
from compute_api.ops.family import OpFamily, widen
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class UnaryOps(OpFamily):
    """Signs, rounding, exponentials and roots."""

    @composite(NUMBER)
    def neg(self, x: Operand) -> Value:
        """`-x`. Integers wrap, and a float's sign bit flips.

        >>> ca.evaluate(f.neg([1, -2]))
        array([-1,  2], dtype=int32)
        """
        return self._unary("neg", x)

    @composite(NUMBER)
    def abs(self, x: Operand) -> Value:
        """The magnitude: real for a complex operand. The lowest signed integer stays as it is.

        >>> ca.evaluate(f.abs([-1.5, 2.0]))
        array([1.5, 2. ], dtype=float32)
        """
        x = self.as_value(x)
        return self._emit("abs", x.shape.with_dtype(dtypes.real_part(x.dtype)), x)

    @primitive(FLOAT, core=True)
    def floor(self, x: Operand) -> Value:
        """The greatest whole number that is not above `x`.

        >>> ca.evaluate(f.floor([-1.5, 1.5]))
        array([-2.,  1.], dtype=float32)
        """
        return self._unary("floor", x)

    @primitive(INEXACT, core=True)
    def exp(self, x: Operand) -> Value:
        """e to the power `x`.

        >>> ca.evaluate(f.exp([0.0, 1.0]))
        array([1.    , 2.7183], dtype=float32)
        """
        return self._unary("exp", x)

    @primitive(INEXACT, core=True)
    def expm1(self, x: Operand) -> Value:
        """`exp(x) - 1`, accurate near zero.

        >>> ca.evaluate(f.expm1([0.0, 1.0]))
        array([0.    , 1.7183], dtype=float32)
        """
        return self._unary("expm1", x)

    @primitive(INEXACT, core=True)
    def log(self, x: Operand) -> Value:
        """The natural logarithm: NaN for a negative real number.

        >>> ca.evaluate(f.log([1.0, 0.0]))
        array([  0., -inf], dtype=float32)
        """
        return self._unary("log", x)

    @primitive(INEXACT, core=True)
    def log1p(self, x: Operand) -> Value:
        """`log(1 + x)`, accurate near zero.

        >>> ca.evaluate(f.log1p([0.0, 1.0]))
        array([0.    , 0.6931], dtype=float32)
        """
        return self._unary("log1p", x)

    @primitive(INEXACT, core=True)
    def sqrt(self, x: Operand) -> Value:
        """The square root: NaN for a negative real number.

        >>> ca.evaluate(f.sqrt([4.0, 9.0]))
        array([2., 3.], dtype=float32)
        """
        return self._unary("sqrt", x)

    @composite(INEXACT)
    def rsqrt(self, x: Operand) -> Value:
        """`1 / sqrt(x)`.

        >>> ca.evaluate(f.rsqrt([4.0, 0.0]))
        array([0.5, inf], dtype=float32)
        """
        return self._unary("rsqrt", x)

    @composite(INEXACT)
    def logistic(self, x: Operand) -> Value:
        """`1 / (1 + exp(-x))`, the sigmoid.

        >>> ca.evaluate(f.logistic([0.0, np.inf]))
        array([0.5, 1. ], dtype=float32)
        """
        return self._unary("logistic", x)


@default_body("neg")
def _neg(f: Function, x: Value) -> Value:
    if x.dtype not in FLOAT:
        return 0 - x
    bits = f.bitcast(x, dtype=dtypes.signed_like(x.dtype))
    return f.bitcast(bits ^ dtypes.lowest(bits.dtype), dtype=x.dtype)


@default_body("abs")
def _abs(f: Function, x: Value) -> Value:
    if x.dtype in INTEGER:
        return f.where(x < 0, 0 - x, x)
    bits = f.bitcast(x, dtype=dtypes.signed_like(x.dtype))
    return f.bitcast(bits & dtypes.highest(bits.dtype), dtype=x.dtype)


@default_body("rsqrt")
def _rsqrt(f: Function, x: Value) -> Value:
    return f.convert(1 / f.sqrt(widen(x)), dtype=x.dtype)


@default_body("logistic")
def _logistic(f: Function, x: Value) -> Value:
    return f.convert(1 / (1 + f.exp(-widen(x))), dtype=x.dtype)
