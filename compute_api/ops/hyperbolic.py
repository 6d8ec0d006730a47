"""Hyperbolic functions and their inverses."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from compute_api.dtypes import COMPLEX, INEXACT
from compute_api.ops.family import OpFamily
from compute_api.ops.formulas import HUGE, copy_sign, mirrored, rounded_once
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class HyperbolicOps(OpFamily):
    """Hyperbolic functions and their inverses. None overflows unless its result is too large.

    The complex inverses have the branch cuts of C99. On a cut, the sign of the zero part picks the
    side.
    """

    @composite(INEXACT)
    def sinh(self, x: Operand) -> Value:
        """The hyperbolic sine.

        >>> ca.evaluate(f.sinh([0.0, 1.0]))
        array([0.    , 1.1752], dtype=float32)
        """
        return self._unary("sinh", x)

    @composite(INEXACT)
    def cosh(self, x: Operand) -> Value:
        """The hyperbolic cosine.

        >>> ca.evaluate(f.cosh([0.0, 1.0]))
        array([1.    , 1.5431], dtype=float32)
        """
        return self._unary("cosh", x)

    @primitive(INEXACT, core=True)
    def tanh(self, x: Operand) -> Value:
        """The hyperbolic tangent.

        >>> ca.evaluate(f.tanh([0.0, 1.0]))
        array([0.    , 0.7616], dtype=float32)
        """
        return self._unary("tanh", x)

    @composite(INEXACT)
    def asinh(self, x: Operand) -> Value:
        """The inverse hyperbolic sine.

        >>> ca.evaluate(f.asinh([0.0, 1.0]))
        array([0.    , 0.8814], dtype=float32)
        """
        return self._unary("asinh", x)

    @composite(INEXACT)
    def acosh(self, x: Operand) -> Value:
        """The inverse hyperbolic cosine that is not negative: NaN for a real number below 1.

        >>> ca.evaluate(f.acosh([1.0, 2.0]))
        array([0.   , 1.317], dtype=float32)
        """
        return self._unary("acosh", x)

    @composite(INEXACT)
    def atanh(self, x: Operand) -> Value:
        """The inverse hyperbolic tangent: NaN for a real number outside -1 to 1.

        >>> ca.evaluate(f.atanh([0.5, 1.0]))
        array([0.5493,    inf], dtype=float32)
        """
        return self._unary("atanh", x)


@default_body("sinh")
@rounded_once
def _sinh(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        return mirrored(f, f.sin, x)
    size = abs(x)
    shift, scale = _half_power(f, size)
    rise = f.expm1(size - shift)
    return copy_sign(f, f.where(shift > 0, rise, rise + rise / (rise + 1)) * scale, x)


@default_body("cosh")
@rounded_once
def _cosh(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        return f.cos(f.complex(-f.imag(x), f.real(x)))
    size = abs(x)
    shift, scale = _half_power(f, size)
    power = f.exp(size - shift)
    return (power + 1 / power) * scale


@default_body("asinh")
@rounded_once
def _asinh(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        return mirrored(f, f.asin, x)
    size, square = abs(x), x * x
    result = f.log1p(size + square / (1 + f.sqrt(1 + square)))
    return copy_sign(f, f.where(size > HUGE, f.log(size) + math.log(2), result), x)


@default_body("acosh")
@rounded_once
def _acosh(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        angle = f.acos(x)
        return f.complex(abs(f.imag(angle)), copy_sign(f, f.real(angle), f.imag(x)))
    excess = x - 1
    result = f.log1p(excess + f.sqrt(excess) * f.sqrt(x + 1))
    return f.where(x > HUGE, f.log(x) + math.log(2), result)


@default_body("atanh")
@rounded_once
def _atanh(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        return _complex_atanh(f, x)
    size = abs(x)
    result = copy_sign(f, 0.5 * f.log1p(2 * size / (1 - size)), x)
    return f.where(size > 1, math.nan, result)


def _complex_atanh(f: Function, z: Value) -> Value:
    # This is `(log(1 + z) - log(1 - z)) / 2`, arranged so that nothing cancels or overflows.
    x, y = abs(f.real(z)), abs(f.imag(z))
    gap = abs(f.complex(1 - x, y))
    real = 0.25 * f.log1p(4 * (x / gap / gap))
    real = f.where(gap < 1 / HUGE, 0.5 * (f.log1p(x) - f.log(gap)), real)
    imag = 0.5 * (f.atan2(y, 1 + x) + f.atan2(y, 1 - x))
    real = f.where(gap == math.inf, 0, real)
    imag = f.where(y == math.inf, math.pi / 2, imag)
    return f.complex(copy_sign(f, real, f.real(z)), copy_sign(f, imag, f.imag(z)))


def _half_power(f: Function, size: Value) -> tuple[Value, Value]:
    """A shift and a scale for which `exp(size - shift) * scale` is `exp(size) / 2`.

    `exp(size)` itself overflows too soon. The shift is exact, and 0 wherever `exp(-size)` counts.
    """
    large = size > 64
    return f.convert(large, dtype=size.dtype), f.where(large, math.e / 2, f.full_like(size, 0.5))
