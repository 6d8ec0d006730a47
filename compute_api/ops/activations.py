"""Activation functions."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from compute_api.checks import as_bool, canonical_axis
from compute_api.dtypes import FLOAT
from compute_api.ops.family import OpFamily, widen
from compute_api.registry import composite, default_body
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class ActivationOps(OpFamily):
    """Activation functions. 16-bit floats are worked on in `float32`, and rounded once."""

    @composite(FLOAT)
    def softmax(self, x: Operand, *, axis: int = -1) -> Value:
        """`exp(x) / sum(exp(x))` along `axis`, without overflow.

        A row that holds NaN or +inf, or nothing but -inf, gives NaN.

        >>> ca.evaluate(f.softmax([1000.0, 1000.0, -np.inf]))
        array([0.5, 0.5, 0. ], dtype=float32)
        """
        x = self.as_value(x)
        return self._emit("softmax", x.shape, x, axis=canonical_axis(axis, x.rank))

    @composite(FLOAT)
    def log_softmax(self, x: Operand, *, axis: int = -1) -> Value:
        """`x - log(sum(exp(x)))` along `axis`, without overflow or underflow.

        A row that holds NaN or +inf, or nothing but -inf, gives NaN.

        >>> ca.evaluate(f.log_softmax([1000.0, 0.0, -np.inf])).tolist()
        [0.0, -1000.0, -inf]
        """
        x = self.as_value(x)
        return self._emit("log_softmax", x.shape, x, axis=canonical_axis(axis, x.rank))

    @composite(FLOAT)
    def gelu(self, x: Operand, *, approximate: bool = False) -> Value:
        """`x` times the normal distribution function of `x`, or of its `tanh` approximation.

        -inf gives 0.

        >>> ca.evaluate(f.gelu([0.0, 1.0]))
        array([0.    , 0.8413], dtype=float32)
        """
        x = self.as_value(x)
        return self._emit("gelu", x.shape, x, approximate=as_bool("approximate", approximate))

    @composite(FLOAT)
    def silu(self, x: Operand) -> Value:
        """`x * logistic(x)`, also known as swish. -inf gives 0.

        >>> ca.evaluate(f.silu([0.0, 1.0]))
        array([0.    , 0.7311], dtype=float32)
        """
        return self._unary("silu", x)


def below_peak(f: Function, x: Value, peak: Value) -> Value:
    """`x - peak`, where no element of `x` is above `peak`."""
    # If `x` is a product, a backend may fuse it with the subtraction. That would leave its rounding
    # error in the place of 0, and with a large `x` the error overflows `exp`.
    return f.where(x == peak, peak - peak, x - peak)


@default_body("softmax")
def _softmax(f: Function, x: Value, *, axis: int) -> Value:
    wide = widen(x)
    weights = f.exp(below_peak(f, wide, f.reduce_max(wide, axes=axis, keep_dims=True)))
    return f.convert(weights / f.reduce_sum(weights, axes=axis, keep_dims=True), dtype=x.dtype)


@default_body("log_softmax")
def _log_softmax(f: Function, x: Value, *, axis: int) -> Value:
    wide = widen(x)
    shifted = below_peak(f, wide, f.reduce_max(wide, axes=axis, keep_dims=True))
    total = f.reduce_sum(f.exp(shifted), axes=axis, keep_dims=True)
    return f.convert(shifted - f.log(total), dtype=x.dtype)


@default_body("gelu")
def _gelu(f: Function, x: Value, *, approximate: bool) -> Value:
    wide = widen(x)
    if approximate:
        step = f.tanh(math.sqrt(2 / math.pi) * wide * (1 + 0.044715 * wide * wide))
    else:
        step = f.erf(wide * math.sqrt(0.5))
    return f.convert(f.where(wide < -10, -0.0, wide * (0.5 + 0.5 * step)), dtype=x.dtype)


@default_body("silu")
def _silu(f: Function, x: Value) -> Value:
    wide = widen(x)
    return f.convert(f.where(wide == -math.inf, -0.0, wide * f.logistic(wide)), dtype=x.dtype)
