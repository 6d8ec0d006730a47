"""Draws a program as a graph, which Graphviz lays out."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from compute_api.errors import ArgumentError, NotSupportedError
from compute_api.extras import naming_missing_extras
from compute_api.printing import Printer, quoted, short_place

if TYPE_CHECKING:
    from compute_api.program import Node, Program, Var

FORMATS = ("svg", "png", "pdf", "dot")
MAX_NODES = 2000  # The time for a layout grows faster than the square of this.
MAX_NODES_IN_NOTEBOOK = 300

_LONGEST_LINE = 60
_STYLE = (
    # The limits make a large layout a little less neat, and many times quicker.
    'graph [fontname="Helvetica", fontsize=10, ranksep=0.25, nslimit=2, mclimit=0.3]',
    'node [fontname="Helvetica", fontsize=10, shape=box, style="rounded,filled", height=0.3]',
    'edge [arrowsize=0.6, color="#666666"]',
)
_PARAMETER, _OP, _MINOR_OP, _OUTPUT = "#d7e8fa", "#fdf1d6", "#f1f1f1", "#d9f0d9"


def to_dot(program: Program) -> str:
    """A box for each parameter, node and output, and a frame around each region."""
    drawer = _Drawer(program)
    lines = [*_STYLE, *drawer.parameters(program.parameters), *drawer.nodes(program)]
    for position, var in enumerate(program.outputs):
        lines.append(_box(f"output{position}", [f"output {position}"], _OUTPUT))
        drawer.edges.append(f"{drawer.boxes[var]} -> output{position}")
    return "\n".join(
        [f"digraph {_string([quoted(program.name)])} {{", *lines, *drawer.edges, "}\n"]
    )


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
        self.boxes: dict[Var, str] = {}
        self.edges: list[str] = []  # They come last: a frame takes in every box named inside it.
        self._printer = Printer(program)
        self._ids = (f"n{number}" for number in itertools.count())

    def parameters(self, variables: Iterable[Var]) -> Iterator[str]:
        for var in variables:
            self.boxes[var] = next(self._ids)
            yield _box(self.boxes[var], [self._printer.declare([var])], _PARAMETER)

    def nodes(self, program: Program) -> Iterator[str]:
        for node in program.nodes:
            box = next(self._ids)
            self.boxes.update(dict.fromkeys(node.results, box))
            yield self._op(box, node)
            self.edges += [f"{self.boxes[var]} -> {box}" for var in node.operands]
            for region in node.regions:
                own = self._printer.enter(region)
                captured = region.program.parameters[len(own) :]
                self.boxes.update(
                    zip(captured, [self.boxes[x] for x in region.captures], strict=True)
                )
                yield f"subgraph cluster_{next(self._ids)} {{"
                yield f'label={_string([quoted(region.program.name)])}; color="#999999"'
                yield from self.parameters(own)
                yield from self.nodes(region.program)
                yield "}"
                outputs = region.program.outputs
                self.edges += [f"{self.boxes[var]} -> {box} [style=dashed]" for var in outputs]

    def _op(self, box: str, node: Node) -> str:
        statement = self._printer.statement(node)
        shapes = ", ".join(str(var.shape) for var in node.results)
        if node.op == "constant":
            return _box(
                box, [self._printer.item(node.attributes["value"]), shapes], _MINOR_OP, statement
            )
        if node.op in ("broadcast_in_dim", "reshape"):
            return _box(box, [node.op, shapes], _MINOR_OP, statement)
        return _box(box, [node.op, shapes, short_place(node.location)], _OP, statement)


def _box(name: str, lines: list[str], colour: str, tip: str = "") -> str:
    shown = [x if len(x) <= _LONGEST_LINE else f"{x[:_LONGEST_LINE]}..." for x in lines if x]
    tooltip = _string([(tip or lines[0]).replace("\\", "\\\\")])  # Graphviz undoes these twice.
    return f'{name} [label={_string(shown)}, fillcolor="{colour}", tooltip={tooltip}]'


def _string(lines: Iterable[str]) -> str:
    return '"' + "\\n".join(_escaped(line).replace('"', '\\"') for line in lines) + '"'


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("&", "&amp;")
