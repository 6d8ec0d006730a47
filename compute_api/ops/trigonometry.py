"""Circular and hyperbolic functions, and their inverses."""

from __future__ import annotations

from compute_api.dtypes import INEXACT
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive
from compute_api.value import Operand, Value


class TrigonometryOps(OpFamily):
    """Circular and hyperbolic functions. Angles are in radians."""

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

    @primitive(INEXACT, core=True)
    def tanh(self, x: Operand) -> Value:
        """The hyperbolic tangent.

        >>> ca.evaluate(f.tanh([0.0, 1.0]))
        array([0.    , 0.7616], dtype=float32)
        """
        return self._unary("tanh", x)
