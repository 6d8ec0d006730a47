"""Circular functions and their inverses."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import COMPLEX, INEXACT
from compute_api.ops.approximation import polynomial
from compute_api.ops.family import OpFamily
from compute_api.ops.formulas import HUGE, copy_sign, larger_part, mirrored, rounded_once
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class TrigonometryOps(OpFamily):
    """Circular functions and their inverses. Angles are in radians, and may be of any size.

    The complex inverses have the branch cuts of C99. On a cut, the sign of the zero part picks the
    side.
    """

    @primitive(INEXACT, core=True)
    def sin(self, x: Operand) -> Value:
        """The sine.

        >>> ca.evaluate(f.sin([0.0, 1.0]))
        array([0.    , 0.8415], dtype=float32)
        """
        return self._unary("sin", x)

    @primitive(INEXACT, core=True)
    def cos(self, x: Operand) -> Value:
        """The cosine.

        >>> ca.evaluate(f.cos([0.0, 1.0]))
        array([1.    , 0.5403], dtype=float32)
        """
        return self._unary("cos", x)

    @composite(INEXACT)
    def tan(self, x: Operand) -> Value:
        """The tangent.

        >>> ca.evaluate(f.tan([0.0, 1.0]))
        array([0.    , 1.5574], dtype=float32)
        """
        return self._unary("tan", x)

    @composite(INEXACT)
    def asin(self, x: Operand) -> Value:
        """The inverse sine, from -pi/2 to pi/2: NaN for a real number outside -1 to 1.

        >>> ca.evaluate(f.asin([0.0, 1.0]))
        array([0.    , 1.5708], dtype=float32)
        """
        return self._unary("asin", x)

    @composite(INEXACT)
    def acos(self, x: Operand) -> Value:
        """The inverse cosine, from 0 to pi: NaN for a real number outside -1 to 1.

        >>> ca.evaluate(f.acos([-1.0, 1.0]))
        array([3.1416, 0.    ], dtype=float32)
        """
        return self._unary("acos", x)

    @composite(INEXACT)
    def atan(self, x: Operand) -> Value:
        """The inverse tangent, from -pi/2 to pi/2.

        >>> ca.evaluate(f.atan([1.0, np.inf]))
        array([0.7854, 1.5708], dtype=float32)
        """
        return self._unary("atan", x)


@default_body("tan")
@rounded_once
def _tan(f: Function, x: Value) -> Value:
    return mirrored(f, f.tanh, x) if x.dtype in COMPLEX else f.sin(x) / f.cos(x)


@default_body("asin")
@rounded_once
def _asin(f: Function, x: Value) -> Value:
    if x.dtype not in COMPLEX:
        return f.atan(x / f.sqrt((1 - x) * (1 + x)))
    cosine, height = _arc_parts(f, x)
    result = f.complex(f.atan2(f.real(x), cosine), height)
    return f.where(larger_part(f, x) < 1 / HUGE, x, result)  # The roots halve `x`, and underflow.


@default_body("acos")
@rounded_once
def _acos(f: Function, x: Value) -> Value:
    if x.dtype not in COMPLEX:
        return 2 * f.atan(f.sqrt((1 - x) / (1 + x)))
    sine, height = _arc_parts(f, x)
    return f.complex(f.atan2(sine, f.real(x)), -height)


@default_body("atan")
@rounded_once
def _atan(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        return mirrored(f, f.atanh, x)
    # Turning back by 0, 1 or 2 eighths of a circle leaves a tangent below 0.42, for a series.
    size = abs(x)
    one, two = size > math.tan(math.pi / 8), size > math.tan(3 * math.pi / 8)
    eighths = f.convert(one, dtype=x.dtype) + f.convert(two, dtype=x.dtype)
    rise = f.where(two, -1, f.where(one, size - 1, size))
    tangent = rise / f.where(two, size, f.where(one, size + 1, 1))
    square = tangent * tangent
    terms = 20 if x.dtype == dtypes.float64 else 9
    series = square * polynomial(square, [(-1) ** n / (2 * n + 3) for n in range(terms)])
    return copy_sign(f, eighths * (math.pi / 4) + (tangent - tangent * series), x)


def _arc_parts(f: Function, z: Value) -> tuple[Value, Value]:
    """The real part of `sqrt(1 - z * z)`, and the imaginary part of `asin(z)`.

    These are Kahan's formulas, in which nothing cancels, and their limits where they overflow.
    """
    x, y = f.real(z), abs(f.imag(z))
    left, right = f.sqrt(f.complex(1 + x, y)), f.sqrt(f.complex(1 - x, y))
    root = f.real(left) * f.real(right) + f.imag(left) * f.imag(right)
    height = f.asinh(f.real(left) * f.imag(right) + f.imag(left) * f.real(right))
    huge = larger_part(f, z) > HUGE
    height = f.where(huge, f.real(f.log(z)) + math.log(2), height)
    return f.where(huge, y, root), copy_sign(f, height, f.imag(z))
