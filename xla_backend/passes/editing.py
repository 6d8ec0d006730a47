"""Replaces some nodes of a program, and takes over the others as they are.

`compute_api.rewriting` records every op anew, and cannot tell who else reads a value. These passes
need to know that, and most of them leave nearly every node alone.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TypeAlias

import compute_api as ca
from compute_api.builder import Builder, Symbol
from compute_api.location import pinned_location
from compute_api.program import Attributes, Node, Program, Region, Var, map_regions, regions_in
from compute_api.value import is_value

Replacement: TypeAlias = ca.Value | Sequence[ca.Value] | None
Rule: TypeAlias = Callable[["Editor", Node], Replacement]
"""Adds ops to the editor and gives the values that stand for a node's results, or None."""


class Editor(Builder):
    """The new program, as far as it has got."""

    def __init__(self, program: Program, rule: Rule, *, repeat: bool) -> None:
        super().__init__(program.name)
        self.producers: dict[Var, Node] = {}
        self._program, self._rule, self._repeat = program, rule, repeat
        self._replaced: dict[Var, Var] = {}
        self._originals: dict[Var, Var] = {}

    def value(self, var: Var) -> ca.Value:
        """`var`, as an operand for new ops."""
        return Symbol(self, var)

    def var(self, value: ca.Value) -> Var:
        """The reverse of `value`."""
        return self._var(value)

    def readers(self, var: Var) -> int:
        """How often the old program reads `var`, or what `var` has replaced."""
        return self._readers[self._originals.get(var, var)]

    def emit(
        self,
        op: str,
        operands: Sequence[ca.Value],
        attributes: Attributes,
        shapes: Sequence[ca.Shape],
    ) -> Sequence[ca.Value]:
        """Records a new node."""
        results = super().emit(op, operands, attributes, shapes)
        node = self._nodes.pop()
        if not self._repeat:
            self._keep(node)
            return results
        return self._offer(node) or results

    def run(self, ops: Collection[str] | None) -> Program:
        """Goes through the old program, and offers its `ops` to the rule."""
        replaced = self._replaced
        for node in self._program.nodes:
            if replaced and not replaced.keys().isdisjoint(node.inputs):
                node = self._renamed(node)
            if ops is not None and node.op not in ops:
                self._keep(node)
                continue
            pinned_location.set(node.location)
            for old, new in zip(node.results, self._offer(node), strict=False):
                replaced[old] = self.var(new)
                self._originals[self.var(new)] = old
        outputs = tuple(replaced.get(var, var) for var in self._program.outputs)
        nodes = _needed(self._nodes, outputs)
        if not replaced and nodes == self._program.nodes:
            return self._program
        return Program(self.name, self._program.parameters, nodes, outputs)

    @cached_property
    def _readers(self) -> Counter[Var]:
        inputs = [var for node in self._program.nodes for var in node.inputs]
        return Counter([*inputs, *self._program.outputs])

    def _offer(self, node: Node) -> Sequence[ca.Value]:
        """What replaces the results of `node`: nothing, if it is kept."""
        results = self._rule(self, node)
        if results is None:
            self._keep(node)
            return ()
        results = [results] if is_value(results) else results
        assert [x.shape for x in results] == [var.shape for var in node.results], node.op
        return results

    def _keep(self, node: Node) -> None:
        self._nodes.append(node)
        for var in node.results:
            self.producers[var] = node

    def _renamed(self, node: Node) -> Node:
        def renamed(variables: Sequence[Var]) -> tuple[Var, ...]:
            return tuple([self._replaced.get(var, var) for var in variables])

        if node.regions:
            node = with_regions(node, lambda old: Region(old.program, renamed(old.captures)))
        return node._replace(operands=renamed(node.operands))


def edit(
    program: Program, rule: Rule, ops: Collection[str] | None = None, *, repeat: bool = False
) -> Program:
    """`program` with `rule` applied to each of `ops`, or to every op, and without dead nodes.

    New ops take the source location of the node that they replace. With `repeat` they go through
    the rule too. Regions are not entered.
    """
    token = pinned_location.set(None)
    try:
        return Editor(program, rule, repeat=repeat).run(ops)
    finally:
        pinned_location.reset(token)


def holds(program: Program, ops: Collection[str]) -> bool:
    """Whether any of `ops` is among the program's own nodes."""
    return any(node.op in ops for node in program.nodes)


def with_regions(node: Node, change: Callable[[Region[Var]], Region[Var]]) -> Node:
    """`node`, with `change` applied to each region."""
    attributes = map_regions(node.attributes, change)
    return node._replace(attributes=attributes, regions=tuple(regions_in(attributes)))


def _needed(nodes: Sequence[Node], outputs: Sequence[Var]) -> tuple[Node, ...]:
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if not needed.isdisjoint(node.results) or node.has_effects:
            needed.update(node.inputs)
            kept.append(node)
    return tuple(reversed(kept))
