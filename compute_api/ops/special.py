"""Error functions and Bessel functions."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import FLOAT
from compute_api.ops import fits
from compute_api.ops.approximation import Fit
from compute_api.ops.family import OpFamily, widen
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class SpecialOps(OpFamily):
    """Error functions and Bessel functions."""

    @primitive(FLOAT, core=True)
    def erf(self, x: Operand) -> Value:
        """The error function.

        >>> ca.evaluate(f.erf([0.0, 1.0]))
        array([0.    , 0.8427], dtype=float32)
        """
        return self._unary("erf", x)

    @composite(FLOAT)
    def erfc(self, x: Operand) -> Value:
        """`1 - erf(x)`, accurate for large `x`.

        >>> ca.evaluate(f.erfc([0.0, 1.0]))
        array([1.    , 0.1573], dtype=float32)
        """
        return self._unary("erfc", x)

    @composite(FLOAT)
    def erf_inv(self, x: Operand) -> Value:
        """The inverse of `erf`: infinite at -1 and 1, and NaN beyond them.

        >>> ca.evaluate(f.erf_inv([0.5, -1.0, 2.0]))
        array([0.4769,   -inf,    nan], dtype=float32)
        """
        return self._unary("erf_inv", x)

    @composite(FLOAT)
    def bessel_i0e(self, x: Operand) -> Value:
        """`exp(-abs(x))` times the modified Bessel function of the first kind and order 0.

        >>> ca.evaluate(f.bessel_i0e([0.0, -1.0, np.inf]))
        array([1.    , 0.4658, 0.    ], dtype=float32)
        """
        return self._unary("bessel_i0e", x)

    @composite(FLOAT)
    def bessel_i1e(self, x: Operand) -> Value:
        """`exp(-abs(x))` times the modified Bessel function of the first kind and order 1.

        >>> ca.evaluate(f.bessel_i1e([0.0, -1.0, np.inf]))
        array([ 0.    , -0.2079,  0.    ], dtype=float32)
        """
        return self._unary("bessel_i1e", x)


@default_body("erfc")
def _erfc(f: Function, x: Value) -> Value:
    wide = widen(x)
    size = f.minimum(abs(wide), 28)  # Beyond this, even float64 has underflowed.
    # Rounding the square in exp(-x * x) would cost hundreds of ULPs. That of `head` is exact.
    bits = f.bitcast(size, dtype=dtypes.signed_like(size.dtype))
    head = f.bitcast(bits & -(1 << (27 if x.dtype == dtypes.float64 else 12)), dtype=size.dtype)
    scaled = fits.ERFC(3 / (size + 3)) / (size + 0.5) * f.exp((head - size) * (head + size))
    tail = scaled * f.exp(-head * head)
    result = f.where(size < 0.5, 1 - f.erf(wide), f.where(wide < 0, 2 - tail, tail))
    return f.convert(result, dtype=x.dtype)


@default_body("erf_inv")
def _erf_inv(f: Function, x: Value) -> Value:
    wide = widen(x)
    depth = -f.log((1 - wide) * (1 + wide))  # 1 - x * x would cancel in the tails.
    root = f.sqrt(depth)
    tail = fits.ERF_INV_TAIL(root)
    if x.dtype == dtypes.float64:
        tail = f.where(root < fits.ERF_INV_TAIL.high, tail, fits.ERF_INV_FAR_TAIL(root))
    ratio = f.where(depth < fits.ERF_INV_CENTRE.high, fits.ERF_INV_CENTRE(depth), root * tail)
    return f.convert(wide * f.where(depth == math.inf, math.inf, ratio), dtype=x.dtype)


@default_body("bessel_i0e")
def _bessel_i0e(f: Function, x: Value) -> Value:
    size = abs(widen(x))
    result = _bessel_decay(f, size, fits.I0E_NEAR, fits.I0E_FAR)
    return f.convert(f.where(size == 0, 1, result), dtype=x.dtype)


@default_body("bessel_i1e")
def _bessel_i1e(f: Function, x: Value) -> Value:
    wide = widen(x)
    size = abs(wide)
    rise = f.where(size == math.inf, f.where(wide < 0, -1, f.full_like(wide, 1)), wide / (1 + size))
    return f.convert(rise * _bessel_decay(f, size, fits.I1E_NEAR, fits.I1E_FAR), dtype=x.dtype)


def _bessel_decay(f: Function, size: Value, near: Fit, far: Fit) -> Value:
    t = 4 / (size + 4)
    return f.where(t > near.low, near(t), far(t)) / f.sqrt(1 + size)
