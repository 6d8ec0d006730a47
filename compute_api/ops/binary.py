"""Elementwise arithmetic on two operands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api.dtypes import BOOL, FLOAT, NUMBER, REAL
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class BinaryOps(OpFamily):
    """Arithmetic. The operands share a dtype, and broadcast as in NumPy.

    `broadcast_axes` places the axes of the operand of lower rank, instead of lining up the last.
    """

    @primitive(NUMBER, core=True)
    def add(self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None) -> Value:
        """`x + y`. Integers wrap.

        >>> ca.evaluate(f.add([1, 2], 10))
        array([11, 12], dtype=int32)
        """
        return self._binary("add", x, y, broadcast_axes)

    @primitive(NUMBER, core=True)
    def sub(self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None) -> Value:
        """`x - y`. Integers wrap.

        >>> ca.evaluate(f.sub([1, 2], 1))
        array([0, 1], dtype=int32)
        """
        return self._binary("sub", x, y, broadcast_axes)

    @primitive(NUMBER, core=True)
    def mul(self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None) -> Value:
        """`x * y`. Integers wrap.

        >>> ca.evaluate(f.mul([1, 2], 3))
        array([3, 6], dtype=int32)
        """
        return self._binary("mul", x, y, broadcast_axes)

    @primitive(NUMBER, core=True)
    def div(self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None) -> Value:
        """`x / y`. Integers truncate; `x / 0` has all bits set, and `lowest / -1` is `lowest`.

        >>> ca.evaluate(f.div([-7, 7], [2, 0]))
        array([-3, -1], dtype=int32)
        """
        return self._binary("div", x, y, broadcast_axes)

    @primitive(REAL, core=True)
    def rem(self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None) -> Value:
        """The remainder, with the sign of `x`. For integers, `rem(x, 0)` is `x`.

        >>> ca.evaluate(f.rem([-7, 7], [2, 0]))
        array([-1,  7], dtype=int32)
        """
        return self._binary("rem", x, y, broadcast_axes)

    @primitive(NUMBER, core=True)
    def pow(self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None) -> Value:
        """`x` to the power `y`. Integers wrap, and truncate under a negative power (0 gives 0).

        >>> ca.evaluate(f.pow([2, 2, -1], [3, -1, -1]))
        array([ 8,  0, -1], dtype=int32)
        """
        return self._binary("pow", x, y, broadcast_axes)

    @primitive(REAL | BOOL, core=True)
    def maximum(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """The greater operand. NaN wins, and +0 is greater than -0.

        >>> ca.evaluate(f.maximum([1.0, np.nan], 2))
        array([ 2., nan], dtype=float32)
        """
        return self._binary("maximum", x, y, broadcast_axes)

    @composite(REAL | BOOL)
    def minimum(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """The lesser operand. NaN wins, and -0 is less than +0.

        >>> ca.evaluate(f.minimum([1.0, np.nan], 2))
        array([ 1., nan], dtype=float32)
        """
        return self._binary("minimum", x, y, broadcast_axes)


@default_body("minimum")
def _minimum(f: Function, x: Value, y: Value) -> Value:
    return -f.maximum(-x, -y) if x.dtype in FLOAT else f.where(x < y, x, y)
