"""`Value`: a scalar or a vector in a function that is being written. Operators add instructions."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from xla_backend.native.code import Code

# The types of elements, by their names in LLVM.
FLOAT, BOOL, BYTE, INT, LONG, POINTER = "float", "i1", "i8", "i32", "i64", "ptr"
BITS = {FLOAT: 32, BOOL: 1, BYTE: 8, INT: 32, LONG: 64, POINTER: 64}

Operand: TypeAlias = "Value | float"
"""A Python number takes the type of the value that it meets, and a scalar fills a vector."""
Index: TypeAlias = "Value | int"
"""A position, which may be known as the code is written. It is never negative when divided."""
Span: TypeAlias = "tuple[Index, Index]"
"""A start and a stop."""


def type_name(element: str, lanes: int) -> str:
    """The LLVM type of a vector, or of a scalar if it has no lanes."""
    return f"<{lanes} x {element}>" if lanes else element


def literal(number: float, element: str) -> str:
    """`number` as LLVM spells it."""
    if element == FLOAT:
        return "0x" + struct.pack(">d", float(np.float32(number))).hex()
    if element == POINTER:
        return f"inttoptr (i64 {number} to ptr)"
    half = 1 << BITS[element] - 1
    return str((int(number) + half) % (2 * half) - half)


class Value:
    """Integers are signed, and wrap. Floats are rounded after every operator."""

    __slots__ = ("code", "depth", "element", "lanes", "name", "type")

    def __init__(self, code: Code, element: str, lanes: int, name: str, depth: int = 0) -> None:
        self.code, self.element, self.lanes, self.name = code, element, lanes, name
        self.type = type_name(element, lanes)
        self.depth = depth
        """How many loops and branches lie around its instruction."""

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def __bool__(self) -> bool:
        raise TypeError("a value is only known when the kernel runs; use `code.when`")

    def __add__(self, other: Operand) -> Value:
        return self if self._is_integer(other, 0) else self.binary("add", "fadd", other)

    def __sub__(self, other: Operand) -> Value:
        return self if self._is_integer(other, 0) else self.binary("sub", "fsub", other)

    def __rsub__(self, other: float) -> Value:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Value:
        if self._is_integer(other, 0):
            return self.like(0)
        return self if self._is_integer(other, 1) else self.binary("mul", "fmul", other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Operand) -> Value:
        return self.binary("", "fdiv", other)

    def __rtruediv__(self, other: float) -> Value:
        return self.like(other) / self

    def __floordiv__(self, other: int) -> Value:
        return self if other == 1 else self.binary("udiv", "", other)

    def __mod__(self, other: int) -> Value:
        return self.binary("urem", "", other)

    def __and__(self, other: Operand) -> Value:
        return self.binary("and", "", other)

    def __or__(self, other: Operand) -> Value:
        return self.binary("or", "", other)

    def __xor__(self, other: Operand) -> Value:
        return self.binary("xor", "", other)

    def __lshift__(self, other: Operand) -> Value:
        return self.binary("shl", "", other)

    def __rshift__(self, other: Operand) -> Value:
        return self.binary("ashr", "", other)

    def __invert__(self) -> Value:
        return self ^ -1

    def __neg__(self) -> Value:
        if self.element != FLOAT:
            return 0 - self
        return self.code.pure(FLOAT, self.lanes, f"fneg {self}", self)

    def __abs__(self) -> Value:
        return self.intrinsic("fabs") if self.element == FLOAT else self.max(-self)

    def __lt__(self, other: Operand) -> Value:
        return self.compare("slt", "olt", other)

    def __le__(self, other: Operand) -> Value:
        return self.compare("sle", "ole", other)

    def __gt__(self, other: Operand) -> Value:
        return self.compare("sgt", "ogt", other)

    def __ge__(self, other: Operand) -> Value:
        return self.compare("sge", "oge", other)

    def equals(self, other: Operand) -> Value:
        return self.compare("eq", "oeq", other)

    def differs(self, other: Operand) -> Value:
        return self.compare("ne", "une", other)

    def is_nan(self) -> Value:
        return self.compare("", "uno", self)

    def max(self, other: Operand) -> Value:
        """The greater one. If floats have no order, or are two zeros, it is `self`."""
        if self.element == FLOAT:
            return (self < other).select(other, self)
        return self.intrinsic("smax", other)

    def min(self, other: Operand) -> Value:
        """The lesser one. If floats have no order, or are two zeros, it is `self`."""
        if self.element == FLOAT:
            return (self > other).select(other, self)
        return self.intrinsic("smin", other)

    def fma(self, factor: Operand, term: Operand) -> Value:
        """`self * factor + term`, rounded once."""
        return self.intrinsic("fma", factor, term)

    def select(self, if_true: Operand, if_false: Operand) -> Value:
        """One of the two in each lane. At least one must be a value."""
        x, y = _matched(if_true, if_false, lanes=self.lanes)
        return self.code.pure(x.element, x.lanes, f"select {self}, {x}, {y}", self, x, y)

    def any(self) -> Value:
        """Whether a condition holds in some lane."""
        call = f"call i1 @llvm.vector.reduce.or.v{self.lanes}i1({self})"
        return self.code.pure(BOOL, 0, call, self)

    def as_bits(self) -> Value:
        """A vector of conditions as one long integer, with a bit for each lane."""
        bits = self.code.pure(f"i{self.lanes}", 0, f"bitcast {self} to i{self.lanes}", self)
        return bits.cast("zext", LONG)

    def to(self, element: str, *, signed: bool = True) -> Value:
        """The same number in another type. A float must fit, and a true condition is 1."""
        if element == self.element:
            return self
        is_signed = signed and self.element != BOOL
        if element == FLOAT:
            return self.cast("sitofp" if is_signed else "uitofp", element)
        if self.element == FLOAT:
            return self.cast("fptosi", element)
        wider = "sext" if is_signed else "zext"
        return self.cast(wider if BITS[element] > BITS[self.element] else "trunc", element)

    def bits_as(self, element: str) -> Value:
        """The same bits, as elements of another type. The lanes change if their width does."""
        if element == self.element:
            return self
        lanes = self.lanes * BITS[self.element] // BITS[element]
        cast = f"bitcast {self} to {type_name(element, lanes)}"
        return self.code.pure(element, lanes, cast, self)

    def spread(self, lanes: int) -> Value:
        """A scalar in each of `lanes`."""
        if self.lanes == lanes:
            return self
        insert = f"insertelement <1 x {self.element}> poison, {self}, i32 0"
        return self.code.pure(self.element, 1, insert, self).shuffle([0] * lanes)

    def lane(self, index: Index) -> Value:
        """One element of a vector."""
        place = self.code.index(index)
        return self.code.pure(self.element, 0, f"extractelement {self}, {place}", self, place)

    def shuffle(self, picks: Iterable[int], other: Value | None = None) -> Value:
        """The lanes at `picks`, where those of `other` are counted after its own."""
        order, second = self.code.numbers(picks), self if other is None else other
        text = f"shufflevector {self}, {second}, {order}"
        return self.code.pure(self.element, order.lanes, text, self, second)

    def woven(self, other: Value) -> Value:
        """A lane of each in turn."""
        return self.shuffle((i // 2 + i % 2 * self.lanes for i in range(2 * self.lanes)), other)

    def compressed(self, chosen: Value) -> Value:
        """The `chosen` lanes, moved to the front. The others hold anything."""
        if self.element == LONG:  # With LLVM 22, one that takes two registers crashes.
            halves = self.bits_as(INT)
            low, high = (halves.shuffle(range(i, halves.lanes, 2)) for i in (0, 1))
            return low.compressed(chosen).woven(high.compressed(chosen)).bits_as(LONG)
        name = f"llvm.experimental.vector.compress.{self.suffix}"
        call = f"call {self.type} @{name}({self}, {chosen}, {self.type} undef)"
        return self.code.pure(self.element, self.lanes, call, self, chosen)

    def like(self, number: Operand) -> Value:
        """`number`, in the type of this value."""
        if isinstance(number, Value):
            return number.spread(self.lanes)
        return self.code.constant(number, self.element, self.lanes)

    def cast(self, instruction: str, element: str) -> Value:
        text = f"{instruction} {self} to {type_name(element, self.lanes)}"
        return self.code.pure(element, self.lanes, text, self)

    def binary(self, for_integers: str, for_floats: str, other: Operand) -> Value:
        x, y = _matched(self, other)
        instruction = for_floats if x.element == FLOAT else for_integers
        return self.code.pure(x.element, x.lanes, f"{instruction} {x}, {y.name}", x, y)

    def compare(self, for_integers: str, for_floats: str, other: Operand) -> Value:
        x, y = _matched(self, other)
        test = f"fcmp {for_floats}" if x.element == FLOAT else f"icmp {for_integers}"
        return self.code.pure(BOOL, x.lanes, f"{test} {x}, {y.name}", x, y)

    def intrinsic(self, name: str, *others: Operand) -> Value:
        """LLVM's function `name`, of operands that all have one type."""
        operands = _matched(self, *others)
        x = operands[0]
        call = f"call {x.type} @llvm.{name}.{x.suffix}({', '.join(map(str, operands))})"
        return self.code.pure(x.element, x.lanes, call, *operands)

    @property
    def suffix(self) -> str:
        """The type, as the name of an intrinsic has it."""
        element = "f32" if self.element == FLOAT else self.element
        return f"v{self.lanes}{element}" if self.lanes else element

    def _is_integer(self, other: Operand, number: int) -> bool:
        return self.element != FLOAT and not isinstance(other, Value) and other == number


def least(x: Index, y: Index) -> Index:
    """The lesser of two positions."""
    if isinstance(x, Value):
        return x.min(y)
    return y.min(x) if isinstance(y, Value) else min(x, y)


def _matched(*operands: Operand, lanes: int = 0) -> list[Value]:
    values = [x for x in operands if isinstance(x, Value)]
    first, lanes = values[0], max(lanes, *[x.lanes for x in values])
    return [
        x.spread(lanes) if isinstance(x, Value) else first.code.constant(x, first.element, lanes)
        for x in operands
    ]
