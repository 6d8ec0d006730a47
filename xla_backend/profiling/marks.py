"""Marks each op on its way into XLA, and finds those marks in what XLA has made.

A mark is a scope's name, such as `exp.line3`. It has only the number of a location, so that
an executable from the disk cache stays right when the user's code has moved.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import compute_api as ca
from xla_backend.native.runtime import NATIVE
from xla_backend.profiling.costs import cost_rank

MODULE_PREFIX = "compute_"
"""Tells our programs from the application's own in a trace."""

_MARK = re.compile(r"(\w+)\.line(\d+)(?=[/\"])")
_COMPUTATION = re.compile(r"(?:ENTRY )?%?(\S+) \(")
_INSTRUCTION = re.compile(r" +(?:ROOT )?%?(\S+) = .*?[ )]([a-z][\w-]*)\(([^)]*)")
_NAME = re.compile(r"%([^\s,]+)")
_FUSED = re.compile(r" calls=%?([^\s,]+)")
_BORROW_MARKS = ("bitcast", "constant", "get-tuple-element", "parameter")  # From their neighbours.
_HOLDS_OTHERS = ("call", "conditional", "while")


class Origin(NamedTuple):
    """What an instruction of XLA's counts as."""

    location: ca.Location | None
    op: str
    holds_others: bool = False


def locations_in(program: ca.Program) -> dict[ca.Location, int]:
    """A number for each location, in the order that they come."""
    found = dict.fromkeys(node.location for node in program.walk())
    return {location: number for number, location in enumerate(found)}


def mark(node: ca.Node, number: int) -> str:
    """The name of the scope to lower `node` in."""
    op = node.attributes["op"] if node.op == NATIVE else node.op
    return f"{op}.line{number}"


def origins(hlo: str, locations: Sequence[ca.Location]) -> dict[str, Origin]:
    """For each instruction's name, where it came from. A fusion counts as its costliest op."""
    found: dict[str, Origin] = {}
    operands: dict[str, list[str]] = {}
    inside: dict[str, list[Origin]] = {}
    current: list[Origin] = []
    for line in hlo.splitlines():
        if computation := _COMPUTATION.match(line):
            current = inside[computation[1]] = []
        elif instruction := _INSTRUCTION.match(line):
            name, opcode, arguments = instruction.groups()
            # Scopes nest, as a loop's body does in its loop, so the last is the op's own.
            marks = _MARK.findall(line)[-1:] if opcode not in _BORROW_MARKS else []
            marked = [Origin(locations[int(number)], op) for op, number in marks]
            if opcode == "fusion" and (fused := _FUSED.search(line)):
                marked += inside[fused[1]]
            current += marked
            origin = max(marked, key=lambda x: cost_rank(x.op), default=Origin(None, opcode))
            found[name] = origin._replace(holds_others=opcode in _HOLDS_OTHERS)
            operands[name] = _NAME.findall(arguments)
    # Where XLA splits an op up, as it does a long sum, only the last piece keeps the mark.
    for name in reversed(operands):
        for operand in operands[name] if found[name].location else ():
            if found[operand].location is None and found[operand].op != "copy":
                found[operand] = found[name]._replace(holds_others=found[operand].holds_others)
    return found
