"""Loads and stores."""

from __future__ import annotations

from typing import NamedTuple

from xla_backend.native.values import BITS, BOOL, POINTER, Index, Operand, Value, type_name


class Memory(NamedTuple):
    """Elements of one type, from an address on. Offsets count elements.

    A lane that a mask leaves out touches no memory, and is loaded as zero.
    """

    address: Value
    element: str

    def at(self, offset: Index) -> Memory:
        """The memory from `offset` on. A vector of offsets gives a vector of addresses."""
        if isinstance(offset, int) and not offset:
            return self
        code, place = self.address.code, self.address.code.index(offset)
        text = f"getelementptr {self.element}, {self.address}, {place}"
        return Memory(code.pure(POINTER, place.lanes, text, self.address, place), self.element)

    def of(self, element: str) -> Memory:
        """The same memory, as elements of another type."""
        return Memory(self.address, element)

    def scalar(self, offset: Index = 0) -> Value:
        return self.load(offset, lanes=0)

    def follow(self, offset: Index, element: str = POINTER) -> Memory:
        """The memory that the pointer at `offset` points to."""
        return Memory(self.at(offset).of(POINTER).scalar(), element)

    def load(self, offset: Index = 0, mask: Value | None = None, lanes: int | None = None) -> Value:
        """A vector, by default of the machine's width."""
        code, address = self.address.code, self.at(offset).address
        zero = code.constant(0, self.element, code.lanes if lanes is None else lanes)
        if mask is None:
            text = f"load {zero.type}, {address}, align {self._alignment}"
        else:
            name = f"@llvm.masked.load.{zero.suffix}.p0"
            text = f"call {zero.type} {name}({address}, i32 {self._alignment}, {mask}, {zero})"
        return code.effect(self.element, zero.lanes, text)

    def gather(self, offsets: Value, mask: Value | None = None) -> Value:
        """The element at each of `offsets`."""
        code, lanes = self.address.code, offsets.lanes
        zero = code.constant(0, self.element, lanes)
        mask = code.constant(1, BOOL, lanes) if mask is None else mask
        arguments = f"{self.at(offsets).address}, i32 {self._alignment}, {mask}, {zero}"
        call = f"call {zero.type} @llvm.masked.gather.{zero.suffix}.v{lanes}p0({arguments})"
        return code.effect(self.element, lanes, call)

    def store(self, offset: Index, item: Operand, mask: Value | None = None) -> None:
        """Stores a scalar or a vector."""
        code, address = self.address.code, self.at(offset).address
        value = item if isinstance(item, Value) else code.constant(item, self.element)
        if mask is None:
            code.do(f"store {value}, {address}, align {self._alignment}")
        else:
            name = f"@llvm.masked.store.{value.suffix}.p0"
            code.do(f"call void {name}({value}, {address}, i32 {self._alignment}, {mask})")

    def prefetch(self, offset: Index = 0) -> None:
        """Starts to bring a line into the core's L2 cache. The address need not be valid."""
        address = self.at(offset).address
        self.address.code.do(f"call void @llvm.prefetch.p0({address}, i32 0, i32 2, i32 1)")

    def add_atomically(self, offset: Index, amount: int) -> Value:
        """Gives the integer that was there before."""
        text = f"atomicrmw add {self.at(offset).address}, {self.element} {amount} seq_cst"
        return self.address.code.effect(self.element, 0, text)

    def load_atomically(self, offset: Index = 0) -> Value:
        text = f"load atomic {self.element}, {self.at(offset).address} seq_cst, align 8"
        return self.address.code.effect(self.element, 0, text)

    def exchange(self, old: Index, new: Index) -> Value:
        """Atomically puts `new` in place of `old`. Gives whether that was there."""
        code = self.address.code
        text = f"cmpxchg {self.address}, {code.index(old)}, {code.index(new)} seq_cst seq_cst"
        pair = code.effect(f"{{{self.element}, i1}}", 0, text)
        return code.effect(BOOL, 0, f"extractvalue {pair}, 1")

    @property
    def _alignment(self) -> int:
        return BITS[self.element] // 8


class Variable(NamedTuple):
    """A place for one value. LLVM keeps it in a register."""

    address: Value
    element: str
    lanes: int

    def get(self) -> Value:
        text = f"load {type_name(self.element, self.lanes)}, {self.address}"
        return self.address.code.effect(self.element, self.lanes, text)

    def set(self, item: Operand) -> None:
        code = self.address.code
        value = item if isinstance(item, Value) else code.constant(item, self.element, self.lanes)
        code.do(f"store {value}, {self.address}")
