"""Writes a program as text for people to read."""

from __future__ import annotations

import itertools
import os
from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from compute_api.location import Location
from compute_api.shapes import Shape

if TYPE_CHECKING:
    from compute_api.program import Node, Program, Region, Var

POSITIONAL = "*"
"""The attribute under which a node that holds a call keeps its positional arguments."""

_SHOWN_ELEMENTS = 8
_SHOWN_PARTS = 32  # Enough for one on each axis.


def format_program(program: Program) -> str:
    """One line for each node, with regions indented below the node that holds them."""
    printer = Printer(program)
    header = f"program {quoted(program.name)}({printer.declare(program.parameters)}):"
    return "\n".join([header, *printer.body(program, "  ")])


class Printer:
    """Names the arrays of a program, as it is shown its nodes in order."""

    def __init__(self, program: Program) -> None:
        self.names = {var: quoted(var.name) for var in program.parameters}
        self.numbers = itertools.count()

    def declare(self, variables: Iterable[Var]) -> str:
        return ", ".join(f"{self.names[var]}: {var.shape}" for var in variables)

    def number(self, variables: Iterable[Var]) -> None:
        self.names.update({var: f"%{next(self.numbers)}" for var in variables})

    def item(self, item: Any) -> str:
        if isinstance(item, tuple):
            parts = [self.item(part) for part in item[:_SHOWN_PARTS]]
            parts += ["..."] * (len(item) > _SHOWN_PARTS)
            return f"({', '.join(parts)}{',' * (len(item) == 1)})"
        is_var = isinstance(item, Hashable) and item in self.names
        return self.names[item] if is_var else _attribute(item)

    def body(self, program: Program, indent: str) -> Iterator[str]:
        for node in program.nodes:
            yield f"{indent}{self.statement(node)}  # {short_place(node.location)}"
            for region in node.regions:
                own = self.declare(self.enter(region))
                yield f"{indent}  {quoted(region.program.name)}({own}):"
                yield from self.body(region.program, indent + "    ")
        yield f"{indent}return {', '.join(self.names[var] for var in program.outputs)}".rstrip()

    def statement(self, node: Node) -> str:
        self.number(node.results)
        regions = node.regions

        def is_shown(item: object) -> bool:
            return not any(item is r or _holds(item, r) for r in regions)

        keywords = dict(node.attributes)
        arguments = list(map(self.item, filter(is_shown, keywords.pop(POSITIONAL, node.operands))))
        arguments += [f"{name}={self.item(x)}" for name, x in keywords.items() if is_shown(x)]
        target = f"{self.declare(node.results)} = " if node.results else ""
        return f"{target}{node.op}({', '.join(arguments)})"

    def enter(self, region: Region[Var]) -> tuple[Var, ...]:
        """Names the parameters of `region`, and gives those that are not captures."""
        parameters = region.program.parameters
        own = parameters[: len(parameters) - len(region.captures)]
        self.number(own)
        for inner, outer in zip(parameters[len(own) :], region.captures, strict=True):
            self.names[inner] = self.names[outer]
        return own


def short_place(location: Location) -> str:
    """The file's own name, and the line."""
    name = os.path.basename(location.file)
    return f"{name if name.isprintable() else repr(name)}:{location.line}"


def _holds(item: object, region: object) -> bool:
    return isinstance(item, tuple) and any(entry is region for entry in item)


def quoted(name: str) -> str:
    return name if name.replace(".", "_").isidentifier() else repr(name)


def _attribute(item: object) -> str:
    if isinstance(item, np.ndarray):
        if item.size > _SHOWN_ELEMENTS:
            return f"[{item.size} elements]"
        return " ".join(np.array2string(item, separator=", ", floatmode="unique").split())
    if callable(item):
        return quoted(getattr(item, "__name__", type(item).__name__))
    return str(item) if isinstance(item, (Shape, np.dtype)) else repr(item)
