"""Tests for infinities and NaNs."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import COMPLEX, FLOAT, INEXACT
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class PredicateOps(OpFamily):
    """Tests for infinities and NaNs. Each gives a `bool` for each element."""

    @composite(INEXACT)
    def is_finite(self, x: Operand) -> Value:
        """Whether `x` is neither infinite nor NaN. If it is complex, both parts must be finite.

        >>> ca.evaluate(f.is_finite([1.0, np.inf, np.nan])).tolist()
        [True, False, False]
        """
        return self._predicate("is_finite", x)

    @composite(INEXACT)
    def is_nan(self, x: Operand) -> Value:
        """Whether `x`, or either of its parts, is NaN.

        >>> ca.evaluate(f.is_nan([1.0, np.inf, np.nan])).tolist()
        [False, False, True]
        """
        return self._predicate("is_nan", x)

    @composite(INEXACT)
    def is_inf(self, x: Operand) -> Value:
        """Whether `x`, or either of its parts, is an infinity of either sign.

        >>> ca.evaluate(f.is_inf([-np.inf, np.inf, np.nan])).tolist()
        [True, True, False]
        """
        return self._predicate("is_inf", x)

    @composite(FLOAT)
    def is_pos_inf(self, x: Operand) -> Value:
        """Whether `x` is plus infinity.

        >>> ca.evaluate(f.is_pos_inf([-np.inf, np.inf, np.nan])).tolist()
        [False, True, False]
        """
        return self._predicate("is_pos_inf", x)

    @composite(FLOAT)
    def is_neg_inf(self, x: Operand) -> Value:
        """Whether `x` is minus infinity.

        >>> ca.evaluate(f.is_neg_inf([-np.inf, np.inf, np.nan])).tolist()
        [True, False, False]
        """
        return self._predicate("is_neg_inf", x)

    def _predicate(self, op: str, x: Operand) -> Value:
        x = self.as_value(x)
        return self._emit(op, x.shape.with_dtype(dtypes.bool_), x)


@default_body("is_finite")
def _is_finite(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        return f.is_finite(f.real(x)) & f.is_finite(f.imag(x))
    return abs(x) < math.inf


@default_body("is_nan")
def _is_nan(f: Function, x: Value) -> Value:
    return f.not_equal(x, x)


@default_body("is_inf")
def _is_inf(f: Function, x: Value) -> Value:
    if x.dtype in COMPLEX:
        return f.is_inf(f.real(x)) | f.is_inf(f.imag(x))
    return f.is_pos_inf(abs(x))


@default_body("is_pos_inf")
def _is_pos_inf(f: Function, x: Value) -> Value:
    return f.equal(x, math.inf)


@default_body("is_neg_inf")
def _is_neg_inf(f: Function, x: Value) -> Value:
    return f.equal(x, -math.inf)
