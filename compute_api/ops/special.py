"""Special functions."""

from __future__ import annotations

from compute_api.dtypes import FLOAT
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive
from compute_api.value import Operand, Value


class SpecialOps(OpFamily):
    """Error, gamma, zeta and Bessel functions."""

    @primitive(FLOAT, core=True)
    def erf(self, x: Operand) -> Value:
        """The error function.

        >>> ca.evaluate(f.erf([0.0, 1.0]))
        array([0.    , 0.8427], dtype=float32)
        """
        return self._unary("erf", x)

    @primitive(FLOAT, core=True)
    def erfc(self, x: Operand) -> Value:
        """`1 - erf(x)`, accurate for large `x`.

        >>> ca.evaluate(f.erfc([0.0, 1.0]))
        array([1.    , 0.1573], dtype=float32)
        """
        return self._unary("erfc", x)
