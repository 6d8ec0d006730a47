"""`Code`: one function of LLVM IR, with Python's `for` and `with` for its loops and branches."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from xla_backend.native.linking import ENTRY
from xla_backend.native.machine import Machine
from xla_backend.native.memory import Memory, Variable
from xla_backend.native.values import BOOL, INT, LONG, POINTER, Index, Value, least, literal


@dataclass
class _Scope:
    lines: list[str] = field(default_factory=list)
    known: dict[str, Value] = field(default_factory=dict)


class Code:
    """A Python loop over `loop` or `vectors` writes the body of the loop, so it must not `break`.

    Arithmetic is written once, and as far out of its loops as its operands allow. That leaves LLVM
    only registers and instructions to choose, which is several times quicker than its usual passes.
    """

    def __init__(self, machine: Machine, parameters: Sequence[str], result: str = "void") -> None:
        self.machine, self.lanes, self._result = machine, machine.lanes, result
        self.parameters = [Value(self, t, 0, f"%p{i}") for i, t in enumerate(parameters)]
        self._scopes = [_Scope()]
        self._names = itertools.count()
        self._declarations: dict[str, str] = {}

    def text(self) -> str:
        """The module that defines the function."""
        attributes = 'nounwind "min-legal-vector-width"="512" "prefer-vector-width"="512"'
        parameters = ", ".join(map(str, self.parameters))
        head = f"define {self._result} @{ENTRY}({parameters}) {attributes} {{"
        ending = "ret void" if self._result == "void" else f"ret {self._result} zeroinitializer"
        return "\n".join([*self._declarations.values(), head, *self._scopes[0].lines, ending, "}"])

    # Values.

    def constant(self, number: float, element: str, lanes: int = 0) -> Value:
        text = literal(number, element)
        return Value(self, element, lanes, f"splat ({element} {text})" if lanes else text)

    def vector(self, number: float, element: str) -> Value:
        """`number` in every lane."""
        return self.constant(number, element, self.lanes)

    def numbers(self, integers: Iterable[int], element: str = INT) -> Value:
        """A vector of these `integers`."""
        entries = [f"{element} {number}" for number in integers]
        return Value(self, element, len(entries), f"<{', '.join(entries)}>")

    def index(self, position: Index) -> Value:
        return position if isinstance(position, Value) else self.constant(position, LONG)

    def symbol(self, name: str) -> Value:
        """The address of a routine, or of memory, that has this name in the process."""
        self._declarations[name] = f"@{name} = external global i8"
        return Value(self, POINTER, 0, f"@{name}")

    def positions(self, start: Index) -> Value:
        """`start` in the first lane, and one more in each of the next."""
        return self.numbers(range(self.lanes)) + self.index(start).to(INT)

    def first_lanes(self, count: Index) -> Value:
        """The mask that is true in the first `count` lanes."""
        if isinstance(count, Value):
            return self.numbers(range(self.lanes)) < count.to(INT)
        return self.numbers([int(lane < count) for lane in range(self.lanes)], BOOL)

    def variable(self, initial: Index) -> Variable:
        """A value that can change from one turn of a loop to the next."""
        value = self.index(initial)
        variable = Variable(self._reserve(value.type), value.element, value.lanes)
        variable.set(value)
        return variable

    def stack(self, element: str, size: int) -> Memory:
        """A little memory that lasts until the function returns."""
        return Memory(self._reserve(f"[{size} x {element}]"), element)

    # Control.

    def loop(self, start: Index, stop: Index, step: int = 1) -> Iterator[Index]:
        """As `range`."""
        if isinstance(start, int) and isinstance(stop, int) and stop - start <= step:
            yield from range(start, stop, step)
            return
        counter = self.variable(start)
        with self.when(self.index(start) < stop), self.repeating() as again:
            position = counter.get()
            yield position
            counter.set(position + step)
            again.set(position + step < stop)

    def vectors(
        self, size: int, start: Index = 0, stop: Index | None = None
    ) -> Iterator[tuple[Index, Value | None]]:
        """The position of each vector of an axis of `size`, with a mask if it is not whole.

        `start` and `stop` narrow that to a part, and lie at whole vectors or at the axis's end.
        """
        stop, whole = size if stop is None else stop, size - size % self.lanes
        if whole:
            for position in self.loop(start, least(stop, whole), self.lanes):
                yield position, None
        if whole < size:
            with self.when(self.index(stop) > whole):
                yield whole, self.first_lanes(size - whole)

    def unrolled_vectors(self, size: int) -> Iterator[tuple[int, Value | None]]:
        """As `vectors`, with code of its own for each."""
        for start in range(0, size, self.lanes):
            yield start, self.first_lanes(size - start) if size - start < self.lanes else None

    def lengths(self, size: int, length: int, start: Index) -> Iterator[int]:
        """For an axis cut into pieces of `length`: a branch for each length that one can have."""
        whole = size - size % length
        for piece, holds in (
            (length, self.index(start) < whole),
            (size - whole, self.index(start) >= whole),
        ):
            if piece and piece <= size:
                with self.when(holds):
                    yield piece

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        """Its body runs if `condition` holds."""
        body, end = self._name(), self._name()
        self._scopes.append(_Scope())
        yield
        lines = self._scopes.pop().lines
        head = [f"br {condition}, label %{body}, label %{end}", f"{body}:"]
        self._scopes[-1].lines += [*head, *lines, f"br label %{end}", f"{end}:"]

    @contextmanager
    def repeating(self) -> Iterator[Variable]:
        """Its body runs once, and again for as long as it leaves true in the variable."""
        again, body, end = self.variable(self.constant(0, BOOL)), self._name(), self._name()
        self._scopes.append(_Scope())
        yield again
        self.do(f"br {again.get()}, label %{body}, label %{end}")
        lines = self._scopes.pop().lines
        self._scopes[-1].lines += [f"br label %{body}", f"{body}:", *lines, f"{end}:"]

    @contextmanager
    def at_entry(self) -> Iterator[None]:
        """Its body runs before any loop or branch that is being written."""
        scopes, self._scopes = self._scopes, self._scopes[:1]
        yield
        self._scopes = scopes

    def leave(self, result: Value | None = None) -> None:
        """Returns from the function."""
        self.do(f"ret {'void' if result is None else result}")
        self.do(f"{self._name()}:")

    def call(self, function: str | Value, *arguments: Index | Memory, gives: str = LONG) -> Value:
        """Calls the function of that name in this process, or at that address."""
        values = [x.address if isinstance(x, Memory) else self.index(x) for x in arguments]
        if isinstance(function, str):
            types = ", ".join(x.type for x in values)
            self._declarations[function] = f"declare {gives} @{function}({types})"
        callee = f"@{function}" if isinstance(function, str) else function.name
        return self.effect(gives, 0, f"call {gives} {callee}({', '.join(map(str, values))})")

    # Instructions.

    def pure(self, element: str, lanes: int, instruction: str, *operands: Value) -> Value:
        """The result of an instruction that depends on nothing but `operands`, and cannot fail."""
        depth = max([x.depth for x in operands])
        known = self._scopes[depth].known
        if instruction not in known:
            known[instruction] = self._add(element, lanes, instruction, depth)
        return known[instruction]

    def effect(self, element: str, lanes: int, instruction: str) -> Value:
        """The result of an instruction that must stay where it is."""
        return self._add(element, lanes, instruction, len(self._scopes) - 1)

    def do(self, instruction: str) -> None:
        """Adds an instruction that has no result."""
        self._scopes[-1].lines.append(instruction)

    def _add(self, element: str, lanes: int, instruction: str, depth: int) -> Value:
        value = Value(self, element, lanes, f"%{self._name()}", depth)
        self._scopes[depth].lines.append(f"{value.name} = {instruction}")
        return value

    def _reserve(self, type_name: str) -> Value:
        address = Value(self, POINTER, 0, f"%{self._name()}")
        self._scopes[0].lines.insert(0, f"{address.name} = alloca {type_name}, align 64")
        return address

    def _name(self) -> str:
        return f"v{next(self._names)}"
