"""Logic on booleans, and on the bits of integers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import BOOL, INTEGER
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body, primitive, sugar
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class BitOps(OpFamily):
    """Logic and shifts. A shift by the width or more, or by a negative count, shifts all out."""

    @sugar(BOOL)
    def logical_and(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """Whether both booleans are true.

        >>> ca.evaluate(f.logical_and([True, True, False], [True, False, False])).tolist()
        [True, False, False]
        """
        return self.bitwise_and(*self._booleans(x, y), broadcast_axes=broadcast_axes)

    @sugar(BOOL)
    def logical_or(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """Whether either boolean is true.

        >>> ca.evaluate(f.logical_or([True, True, False], [True, False, False])).tolist()
        [True, True, False]
        """
        return self.bitwise_or(*self._booleans(x, y), broadcast_axes=broadcast_axes)

    @sugar(BOOL)
    def logical_xor(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """Whether just one of two booleans is true.

        >>> ca.evaluate(f.logical_xor([True, True, False], [True, False, False])).tolist()
        [False, True, False]
        """
        return self.bitwise_xor(*self._booleans(x, y), broadcast_axes=broadcast_axes)

    @sugar(BOOL)
    def logical_not(self, x: Operand) -> Value:
        """Whether a boolean is false.

        >>> ca.evaluate(f.logical_not([True, False])).tolist()
        [False, True]
        """
        return self.bitwise_not(self._typed("x", x, BOOL))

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

    @composite(INTEGER)
    def clz(self, x: Operand) -> Value:
        """Counts the zero bits above the highest one. For 0 that is the width of the dtype.

        >>> ca.evaluate(f.clz([0, 1, -1]))
        array([32, 31,  0], dtype=int32)
        """
        return self._unary("clz", x)

    @composite(INTEGER)
    def popcount(self, x: Operand) -> Value:
        """Counts the bits that are set, in two's complement.

        >>> ca.evaluate(f.popcount([0, 7, -1]))
        array([ 0,  3, 32], dtype=int32)
        """
        return self._unary("popcount", x)

    def _booleans(self, x: Operand, y: Operand) -> tuple[Value, Value]:
        x, y = self._matching(x, y)
        return self._typed("x", x, BOOL), y


@default_body("bitwise_not")
def _bitwise_not(f: Function, x: Value) -> Value:
    return x ^ (-1 if x.dtype in dtypes.SIGNED else dtypes.highest(x.dtype))


@default_body("shift_right_arithmetic")
def _shift_right_arithmetic(f: Function, x: Value, y: Value) -> Value:
    fill = 0 - f.shift_right_logical(x, dtypes.bit_width(x.dtype) - 1)
    return f.shift_right_logical(x ^ fill, y) ^ fill


@default_body("clz")
def _clz(f: Function, x: Value) -> Value:
    # Copies the highest one into every place below it. Only the leading zeros are left.
    for step in range(dtypes.bit_width(x.dtype).bit_length() - 1):
        x = x | f.shift_right_logical(x, 1 << step)
    return f.popcount(~x)


@default_body("popcount")
def _popcount(f: Function, x: Value) -> Value:
    # Adds neighbouring fields of 1, 2 and 4 bits. The product then sums all bytes in the top one.
    each_byte = int.from_bytes(b"\x01" * x.dtype.itemsize)
    for width, fields in [(1, 0x55), (2, 0x33), (4, 0x0F)]:
        mask = fields * each_byte
        x = (x & mask) + (f.shift_right_logical(x, width) & mask)
    return f.shift_right_logical(x * each_byte, dtypes.bit_width(x.dtype) - 8)
