"""Logic on booleans, and on the bits of integers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import BOOL, INTEGER
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class BitOps(OpFamily):
    """Logic and shifts. A shift by the width or more, or by a negative count, shifts all out."""

    @primitive(INTEGER | BOOL, core=True)
    def bitwise_and(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """The bits that are set in both.

        >>> ca.evaluate(f.bitwise_and([12, 3], 10))
        array([8, 2], dtype=int32)
        """
        return self._binary("bitwise_and", x, y, broadcast_axes)

    @primitive(INTEGER | BOOL, core=True)
    def bitwise_or(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """The bits that are set in either.

        >>> ca.evaluate(f.bitwise_or([12, 3], 10))
        array([14, 11], dtype=int32)
        """
        return self._binary("bitwise_or", x, y, broadcast_axes)

    @primitive(INTEGER | BOOL, core=True)
    def bitwise_xor(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """The bits that are set in just one.

        >>> ca.evaluate(f.bitwise_xor([12, 3], 10))
        array([6, 9], dtype=int32)
        """
        return self._binary("bitwise_xor", x, y, broadcast_axes)

    @composite(INTEGER | BOOL)
    def bitwise_not(self, x: Operand) -> Value:
        """Flips every bit.

        >>> ca.evaluate(f.bitwise_not([0, -3]))
        array([-1,  2], dtype=int32)
        """
        return self._unary("bitwise_not", x)

    @primitive(INTEGER, core=True)
    def shift_left(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """Shifts `x` left by `y` bits.

        >>> ca.evaluate(f.shift_left(1, [3, 32]))
        array([8, 0], dtype=int32)
        """
        return self._binary("shift_left", x, y, broadcast_axes)

    @primitive(INTEGER, core=True)
    def shift_right_logical(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """Shifts `x` right by `y` bits, filling with zeros.

        >>> ca.evaluate(f.shift_right_logical(-1, [31, 32]))
        array([1, 0], dtype=int32)
        """
        return self._binary("shift_right_logical", x, y, broadcast_axes)

    @composite(INTEGER)
    def shift_right_arithmetic(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """Shifts `x` right by `y` bits, filling with its top bit, even if it is unsigned.

        >>> ca.evaluate(f.shift_right_arithmetic(-8, [1, 32]))
        array([-4, -1], dtype=int32)
        """
        return self._binary("shift_right_arithmetic", x, y, broadcast_axes)


@default_body("bitwise_not")
def _bitwise_not(f: Function, x: Value) -> Value:
    return x ^ (-1 if x.dtype in dtypes.SIGNED else dtypes.highest(x.dtype))


@default_body("shift_right_arithmetic")
def _shift_right_arithmetic(f: Function, x: Value, y: Value) -> Value:
    fill = 0 - f.shift_right_logical(x, dtypes.bit_width(x.dtype) - 1)
    return f.shift_right_logical(x ^ fill, y) ^ fill
