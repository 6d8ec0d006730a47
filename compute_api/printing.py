"""Writes a program as text for people to read."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from compute_api.shapes import Shape

if TYPE_CHECKING:
    from compute_api.program import Node, Program, Var

_SHOWN_ELEMENTS = 8


def format_program(program: Program) -> str:
    """One line for each node, with regions indented below the node that holds them."""
    printer = _Printer({var: _quoted(var.name) for var in program.parameters})
    header = f"program {_quoted(program.name)}({printer.declare(program.parameters)}):"
    return "\n".join([header, *printer.body(program, "  ")])


class _Printer:
    def __init__(self, names: dict[Var, str]) -> None:
        self.names = names
        self.numbers = itertools.count()

    def declare(self, variables: Iterable[Var]) -> str:
        return ", ".join(f"{self.names[var]}: {var.shape}" for var in variables)

    def number(self, variables: Iterable[Var]) -> None:
        self.names.update({var: f"%{next(self.numbers)}" for var in variables})

    def body(self, program: Program, indent: str) -> Iterator[str]:
        for node in program.nodes:
            yield from self.node(node, indent)
        yield f"{indent}return {', '.join(self.names[var] for var in program.outputs)}".rstrip()

    def node(self, node: Node, indent: str) -> Iterator[str]:
        self.number(node.results)
        regions = node.regions
        arguments = [self.names[var] for var in node.operands] + [
            f"{name}={_attribute(item)}"
            for name, item in node.attributes.items()
            if not any(item is r or _holds(item, r) for r in regions)
        ]
        target = f"{self.declare(node.results)} = " if node.results else ""
        place = f"{os.path.basename(node.location.file)}:{node.location.line}"
        yield f"{indent}{target}{node.op}({', '.join(arguments)})  # {place}"
        for region in regions:
            parameters = region.program.parameters
            own = parameters[: len(parameters) - len(region.captures)]
            self.number(own)
            for inner, outer in zip(parameters[len(own) :], region.captures, strict=True):
                self.names[inner] = self.names[outer]
            yield f"{indent}  {_quoted(region.program.name)}({self.declare(own)}):"
            yield from self.body(region.program, indent + "    ")


def _holds(item: object, region: object) -> bool:
    return isinstance(item, tuple) and any(entry is region for entry in item)


def _quoted(name: str) -> str:
    return name if name.replace(".", "_").isidentifier() else repr(name)


def _attribute(item: object) -> str:
    if isinstance(item, np.ndarray):
        if item.size > _SHOWN_ELEMENTS:
            return f"[{item.size} elements]"
        return " ".join(np.array2string(item, separator=", ").split())
    if callable(item):
        return _quoted(getattr(item, "__name__", type(item).__name__))
    return str(item) if isinstance(item, (Shape, np.dtype)) else repr(item)
