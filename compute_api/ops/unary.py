"""Elementwise ops on one operand: signs, exponentials and roots."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import COMPLEX, INEXACT, INTEGER, NUMBER, UNSIGNED
from compute_api.ops.family import OpFamily
from compute_api.ops.formulas import HUGE, as_bits, copy_sign, larger_part, rounded_once
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class UnaryOps(OpFamily):
    """Signs, exponentials and roots.

    A complex logarithm or root is the principal one. On its branch cut, the sign of the zero
    imaginary part picks the side: `sqrt(-4 - 0j)` is `-2j`.
    """

    @composite(NUMBER)
    def neg(self, x: Operand) -> Value:
        """`-x`. Integers wrap. The sign bit of a float flips, as do both of a complex number.

        >>> ca.evaluate(f.neg([1, -2]))
        array([-1,  2], dtype=int32)
        """
        return self._unary("neg", x)

    @composite(NUMBER)
    def abs(self, x: Operand) -> Value:
        """The magnitude. The lowest signed integer stays as it is.

        That of a complex number is real. It overflows only if the result is too large, and is
        infinite if either part is, even beside a NaN.

        >>> ca.evaluate(f.abs([-1.5, 3 + 4j]))
        array([1.5, 5. ], dtype=float32)
        """
        x = self.as_value(x)
        return self._emit("abs", x.shape.with_dtype(dtypes.real_part(x.dtype)), x)

    @composite(NUMBER)
    def sign(self, x: Operand) -> Value:
        """-1 or 1, by the sign of `x`. A zero keeps its sign, and NaN stays NaN.

        For a complex number it is `x / abs(x)`: 0 at 0, and NaN if `x` is not finite.

        >>> ca.evaluate(f.sign([-3.0, -0.0, 2.0]))
        array([-1., -0.,  1.], dtype=float32)
        """
        return self._unary("sign", x)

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
        """`log(1 + x)`, accurate near zero: NaN for a real number below -1.

        >>> ca.evaluate(f.log1p([0.0, 1.0]))
        array([0.    , 0.6931], dtype=float32)
        """
        return self._unary("log1p", x)

    @composite(INEXACT)
    def logistic(self, x: Operand) -> Value:
        """`1 / (1 + exp(-x))`, the sigmoid.

        >>> ca.evaluate(f.logistic([0.0, np.inf]))
        array([0.5, 1. ], dtype=float32)
        """
        return self._unary("logistic", x)

    @primitive(INEXACT, core=True)
    def sqrt(self, x: Operand) -> Value:
        """The square root: NaN for a negative real number, and -0 for -0.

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
    def cbrt(self, x: Operand) -> Value:
        """The cube root: the real one of a real number, and the principal one of a complex number.

        >>> ca.evaluate(f.cbrt([-8.0, 2.0]))
        array([-2.    ,  1.2599], dtype=float32)
        """
        return self._unary("cbrt", x)


@default_body("neg")
def _neg(f: Function, x: Value) -> Value:
    if x.dtype in INTEGER:
        return 0 - x
    if x.dtype in COMPLEX:
        return f.complex(-f.real(x), -f.imag(x))
    bits = as_bits(f, x)
    return f.bitcast(bits ^ dtypes.lowest(bits.dtype), dtype=x.dtype)


@default_body("abs")
def _abs(f: Function, x: Value) -> Value:
    if x.dtype in INTEGER:
        return f.where(x < 0, 0 - x, x)
    if x.dtype in COMPLEX:
        large = larger_part(f, x)
        ratio = f.minimum(abs(f.real(x)), abs(f.imag(x))) / large
        size = f.where(large == 0, 0, large * f.sqrt(1 + ratio * ratio))
        return f.where(f.is_inf(x), math.inf, size)
    bits = as_bits(f, x)
    return f.bitcast(bits & dtypes.highest(bits.dtype), dtype=x.dtype)


@default_body("sign")
def _sign(f: Function, x: Value) -> Value:
    if x.dtype in UNSIGNED:
        return f.minimum(x, 1)
    if x.dtype in COMPLEX:
        z, _ = _rescaled(f, x)
        size = abs(z)
        return f.where(size == 0, z, f.complex(f.real(z) / size, f.imag(z) / size))
    return f.where(x > 0, 1, f.where(x < 0, -1, x * 0))  # A flushed subnormal must give 0.


@default_body("logistic")
@rounded_once
def _logistic(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        # `1 + exp(-x)` cancels near the poles, and `1 + tanh(x / 2)` far to their left.
        tanh = f.tanh(f.complex(f.real(x) * 0.5, f.imag(x) * 0.5))
        by_tanh = f.complex(0.5 + f.real(tanh) * 0.5, f.imag(tanh) * 0.5)
        power = f.exp(x)
        return f.where(f.real(x) < -1, power / (1 + power), by_tanh)
    power = f.exp(-abs(x))  # `exp(-x)` overflows while the result is still subnormal.
    return f.where(x < 0, power, 1) / (1 + power)


@default_body("rsqrt")
@rounded_once
def _rsqrt(f: Function, x: Value) -> Value:
    inverse = 1 / f.sqrt(x)
    return f.where(f.is_inf(x), 0, inverse) if x.dtype in COMPLEX else inverse


@default_body("cbrt")
@rounded_once
def _cbrt(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        z, scale = _rescaled(f, x)
        size, angle = f.cbrt(abs(z)) / scale, f.atan2(f.imag(z), f.real(z)) / 3
        return f.complex(size * f.cos(angle), f.where(angle == 0, angle, size * f.sin(angle)))
    # No float is a third, and a large `x` magnifies the difference. One Newton step removes it.
    size = abs(x)
    root = size ** (1 / 3)
    better = root - (root - size / (root * root)) / 3
    return copy_sign(f, f.where(f.is_finite(better), better, root), x)


def _rescaled(f: Function, z: Value) -> tuple[Value, Value]:
    """`z * scale**3`, whose magnitude is neither infinite nor subnormal, and the exact `scale`."""
    size = larger_part(f, z)
    scale = f.where(size > HUGE, 0.5, f.where(size < 1 / HUGE, 2.0**20, f.full_like(size, 1)))
    cube = scale * scale * scale
    return f.complex(f.real(z) * cube, f.imag(z) * cube), scale
