"""Draws a program as a graph, which Graphviz lays out."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from compute_api.errors import ArgumentError, NotSupportedError
from compute_api.extras import naming_missing_extras
from compute_api.printing import Printer, quoted, short_place

if TYPE_CHECKING:
    from compute_api.program import Node, Program, Region, Var

FORMATS = ("svg", "png", "pdf", "dot")
MAX_NODES = 2000  # A model of this size takes seconds to lay out, and a tangle half a minute.
MAX_NODES_IN_NOTEBOOK = 600

_LONGEST_LINE = 60
_LONGEST_TIP = 1000  # Graphviz refuses a string of 16 KB, and escapes make it longer.
# In ops. Longer arrows are hard to follow, and a few hundred take minutes to lay out.
_LONGEST_ARROW = 20
_STYLE = (
    # The limits make a large layout a little less neat, and many times quicker.
    'graph [fontname="Helvetica", fontsize=10, ranksep=0.25, nslimit=2, mclimit=0.3]',
    'node [fontname="Helvetica", fontsize=10, shape=box, style="rounded,filled", height=0.3]',
    'edge [arrowsize=0.6, color="#666666"]',
)
_PARAMETER, _OUTPUT, _REPEAT = "#d7e8fa", "#d9f0d9", "#ffffff"
_OP, _MINOR_OP = "#fdf1d6", "#f1f1f1"


def to_dot(program: Program) -> str:
    """A box for each parameter, node and output, and a frame around each region."""
    drawer = _Drawer(program)
    drawer.add_parameters(program.parameters)
    drawer.add_nodes(program)
    for position, var in enumerate(program.outputs):
        drawer.add_arrow(var, drawer.add_box([f"output {position}"], _OUTPUT))
    header = f"digraph {_string([quoted(program.name)])} {{"
    return "\n".join([header, *_STYLE, *drawer.lines, *drawer.arrows, "}\n"])


def render(program: Program, kind: str) -> bytes:
    """The picture, in one of the `FORMATS`."""
    if kind == "dot":
        return to_dot(program).encode()
    if (count := program.node_count + len(program.parameters)) > MAX_NODES:
        raise NotSupportedError(
            f"{program.name!r} has {count:,} nodes and parameters, but at most {MAX_NODES:,} are "
            "drawn; print it, draw a part of it, or write a .dot file"
        )
    with naming_missing_extras():
        import pygraphviz

    picture: bytes = pygraphviz.AGraph(string=to_dot(program)).draw(format=kind, prog="dot")
    return picture


def draw(program: Program, path: str | os.PathLike[str]) -> None:
    """Writes the picture, in the format that the file's suffix names."""
    from pathlib import Path  # Slow to import.

    if not isinstance(path, (str, os.PathLike)) or Path(path).suffix[1:].lower() not in FORMATS:
        suffixes = ", ".join(f".{kind}" for kind in FORMATS)
        raise ArgumentError(f"draw got {path!r}; expected a path that ends in one of {suffixes}")
    Path(path).write_bytes(render(program, Path(path).suffix[1:].lower()))


def for_notebook(program: Program) -> dict[str, str]:
    """The picture, by its media type, or else why there is none."""
    if program.node_count + len(program.parameters) > MAX_NODES_IN_NOTEBOOK:
        return {"text/plain": f"{program!r}: print it, or write its graph to a file with draw"}
    try:
        return {"image/svg+xml": render(program, "svg").decode(), "text/plain": str(program)}
    except ImportError as error:
        return {"text/plain": f"{program}\n\n{error}"}


class _Drawer:
    def __init__(self, program: Program) -> None:
        self.lines: list[str] = []
        self.arrows: list[str] = []  # They come last: a frame takes in every box named inside it.
        self._printer = Printer(program)
        self._boxes: dict[Var, str] = {}
        self._ops = 0
        self._first_seen: dict[str, int] = {}  # For a box, the count of ops when it got its place.

    def add_box(self, lines: list[str], colour: str, tip: str = "") -> str:
        name = f"n{len(self.lines)}"
        label = _string(x[:_LONGEST_LINE] + "..." * (len(x) > _LONGEST_LINE) for x in lines if x)
        tip = (tip or lines[0])[:_LONGEST_TIP]
        tooltip = _string([tip.replace("\\", "\\\\")])  # Graphviz undoes these twice.
        self.lines.append(f'{name} [label={label}, fillcolor="{colour}", tooltip={tooltip}]')
        return name

    def add_arrow(self, var: Var, target: str, style: str = "solid") -> None:
        source = self._boxes[var]
        if self._ops - self._first_seen.setdefault(source, self._ops) > _LONGEST_ARROW:
            source = self.add_box([self._printer.names[var]], _REPEAT)
        self.arrows.append(f"{source} -> {target} [style={style}]")

    def add_parameters(self, variables: Iterable[Var]) -> None:
        for var in variables:
            self._boxes[var] = self.add_box([self._printer.declare([var])], _PARAMETER)

    def add_nodes(self, program: Program) -> None:
        for node in program.nodes:
            box = self._add_op(node)
            for var in node.operands:
                self.add_arrow(var, box)
            for region in node.regions:
                self._add_region(region, box)
            self._boxes.update(dict.fromkeys(node.results, box))
            self._first_seen[box] = self._ops

    def _add_op(self, node: Node) -> str:
        statement = self._printer.statement(node)
        results = self._printer.declare(node.results)
        if node.op == "constant":
            value = self._printer.item(node.attributes["value"])
            return self.add_box([value, results], _MINOR_OP, statement)
        self._ops += 1
        if node.op in ("broadcast_in_dim", "reshape"):
            return self.add_box([node.op, results], _MINOR_OP, statement)
        return self.add_box([node.op, results, short_place(node.location)], _OP, statement)

    def _add_region(self, region: Region[Var], holder: str) -> None:
        own = self._printer.enter(region)
        captured = region.program.parameters[len(own) :]
        self._boxes.update(zip(captured, [self._boxes[x] for x in region.captures], strict=True))
        label = _string([quoted(region.program.name)])
        self.lines.append(f'subgraph cluster{len(self.lines)} {{ label={label}; color="#999999"')
        self.add_parameters(own)
        self.add_nodes(region.program)
        self.lines.append("}")
        for var in region.program.outputs:
            self.add_arrow(var, holder, "dashed")


def _string(lines: Iterable[str]) -> str:
    return '"' + "\\n".join(_escaped(line).replace('"', '\\"') for line in lines) + '"'


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("&", "&amp;")
