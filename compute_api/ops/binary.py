"""Elementwise arithmetic on two operands."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import BOOL, FLOAT, INEXACT, NUMBER, REAL
from compute_api.ops.approximation import polynomial
from compute_api.ops.family import OpFamily, widen
from compute_api.ops.formulas import as_bits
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

        A complex quotient overflows or underflows only if its true value does, and a finite
        number over an infinite one is 0.

        >>> ca.evaluate(f.div([-7, 7], [2, 0]))
        array([-3, -1], dtype=int32)
        """
        return self._binary("div", x, y, broadcast_axes)

    @primitive(REAL, core=True)
    def rem(self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None) -> Value:
        """The remainder, with the sign of `x`. `rem(x, 0)` is `x` for integers, and NaN for floats.

        >>> ca.evaluate(f.rem([-7, 7], [2, 0]))
        array([-1,  7], dtype=int32)
        """
        return self._binary("rem", x, y, broadcast_axes)

    @primitive(NUMBER, core=True)
    def pow(self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None) -> Value:
        """`x` to the power `y`. Integers wrap, and truncate under a negative power (0 gives 0).

        `pow(x, 0)` and `pow(1, y)` are 1, even with a NaN. A negative real number to a power that
        is not whole is NaN. A complex power is otherwise `exp(y * log(x))`.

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

    @composite(FLOAT)
    def atan2(
        self, y: Operand, x: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """The angle of the point `(x, y)`, from -pi to pi. The signs of zeros pick the quadrant.

        >>> ca.evaluate(f.atan2([1.0, 0.0, -0.0], [1.0, -1.0, -1.0]))
        array([ 0.7854,  3.1416, -3.1416], dtype=float32)
        """
        return self._binary("atan2", y, x, broadcast_axes)

    @composite(FLOAT)
    def next_after(
        self, x: Operand, y: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """The neighbour of `x` on the side of `y`: `y` if they are equal, or the first NaN.

        It steps through the subnormals, even on a backend that flushes them in arithmetic.

        >>> ca.evaluate(f.next_after(1.0, [2.0, 1.0]) > 1)
        array([ True, False])
        """
        return self._binary("next_after", x, y, broadcast_axes)

    @composite(INEXACT)
    def lerp(self, start: Operand, end: Operand, weight: Operand) -> Value:
        """`start + weight * (end - start)`. All three operands share a dtype, and broadcast.

        It is measured from the nearer end, so between finite ends a weight of 0 gives exactly
        `start` and 1 exactly `end`, even if their difference overflows. An infinite end gives
        an infinity or NaN.

        >>> ca.evaluate(f.lerp(10.0, 20.0, [0.0, 0.25, 1.0]))
        array([10. , 12.5, 20. ], dtype=float32)
        """
        start, end, weight = self._broadcast(*self._matching(start, end, weight))
        return self._emit("lerp", start.shape, start, end, weight)


@default_body("minimum")
def _minimum(f: Function, x: Value, y: Value) -> Value:
    return -f.maximum(-x, -y) if x.dtype in FLOAT else f.where(x < y, x, y)


@default_body("atan2")
def _atan2(f: Function, y: Value, x: Value) -> Value:
    rise, run = abs(widen(y)), abs(widen(x))
    low, high = f.minimum(rise, run), f.maximum(rise, run)
    slope = f.where(high == 0, 0, f.where(low == high, 1, low / high))
    # Turning a steep slope back by 45 degrees leaves at most 1/2, where the series is short.
    turned = slope > 0.5
    slope = f.where(turned, (slope - 1) / (slope + 1), slope)
    terms = 26 if x.dtype == dtypes.float64 else 12
    square = slope * slope
    series = polynomial(square, [(-1) ** k / (2 * k + 1) for k in range(1, terms)])
    angle = slope + slope * square * series
    angle = f.where(turned, math.pi / 4 + angle, angle)
    angle = f.where(rise > run, math.pi / 2 - angle, angle)
    angle = f.where(as_bits(f, x) < 0, math.pi - angle, angle)
    return f.convert(f.where(as_bits(f, y) < 0, -angle, angle), dtype=x.dtype)


@default_body("next_after")
def _next_after(f: Function, x: Value, y: Value) -> Value:
    here, there = as_bits(f, x), as_bits(f, y)
    sign, size = dtypes.lowest(here.dtype), dtypes.highest(here.dtype)
    size_here, size_there = here & size, there & size
    outward = ((here ^ there) >= 0) & (size_there > size_here)
    bits = f.where(size_here == 0, (there & sign) | 1, f.where(outward, here + 1, here - 1))
    bits = f.where((here == there) | ((size_here | size_there) == 0), there, bits)
    return f.bitcast(f.where(x != x, here, f.where(y != y, there, bits)), dtype=x.dtype)


@default_body("lerp")
def _lerp(f: Function, start: Value, end: Value, weight: Value) -> Value:
    dtype = start.dtype
    start, end, weight = widen(start), widen(end), widen(weight)
    from_start = f.convert(weight, dtype=dtypes.real_part(weight.dtype)) < 0.5
    offset, span = f.where(from_start, weight, weight - 1), end - start
    step = f.where(abs(span) < math.inf, offset * span, 2 * offset * (0.5 * end - 0.5 * start))
    return f.convert(f.where(from_start, start, end) + step, dtype=dtype)
