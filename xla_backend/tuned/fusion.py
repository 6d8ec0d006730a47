"""Chooses the nodes that become native kernels.

The walk goes from the outputs back, and knows which arrays must exist in memory. For each of those
it makes one kernel: of a tuned op, of a group of elementwise ops, or of both. Moves of axes are
views wherever a kernel reads them. All else is left to XLA.
"""

import dataclasses
import math
from collections.abc import Container, Mapping

import compute_api as ca
from compute_api.program import Region, Var
from xla_backend.native.cursor import Output
from xla_backend.native.formulas import Array, Formula, parts_of, views_of
from xla_backend.native.machine import Machine
from xla_backend.native.views import View
from xla_backend.passes.editing import with_regions
from xla_backend.profiling.costs import cost_rank
from xla_backend.tuned.choices import Kind, Sizes, is_large, tuned_ops
from xla_backend.tuned.grouping import Graph, Group
from xla_backend.tuned.maps import needs_gather, write
from xla_backend.tuned.plan import Plan
from xla_backend.tuned.results import Result, is_rearrangement

_SLOW_IN_XLA = ("cos", "expm1", "log1p", "sin")


def fuse(
    program: ca.Program,
    machine: Machine,
    sizes: Sizes,
    successions: Mapping[Var, Var],
    read_only: Container[Var] = (),
) -> ca.Program:
    """`program`, with native nodes. `successions` has the parameter that an output replaces."""
    if not is_large(program, sizes):
        return program
    return dataclasses.replace(
        program, nodes=_Fuser(program, machine, sizes, successions, read_only).nodes()
    )


class _Fuser:
    def __init__(
        self,
        program: ca.Program,
        machine: Machine,
        sizes: Sizes,
        successions: Mapping[Var, Var],
        read_only: Container[Var] = (),
    ) -> None:
        self._graph, self._machine, self._sizes = Graph(program, sizes), machine, sizes
        self._successions, self._read_only = successions, read_only
        self._stored = set(program.outputs)
        self._read_natively: set[Var] = set()
        self._left_to_xla: set[int] = set()

    def nodes(self) -> tuple[ca.Node, ...]:
        backwards: list[ca.Node] = []
        for index, node in reversed(list(enumerate(self._graph.nodes))):
            if self._stored.isdisjoint(node.results) and not node.has_effects:
                continue
            native = self._native(index)
            if not native:
                self._left_to_xla.add(index)
            for new in reversed(native or [self._with_fused_regions(node)]):
                backwards.append(new)
                self._stored.difference_update(new.results)
                self._stored.update(new.inputs)
                self._read_natively.update(new.operands if native else ())
        return tuple(reversed(backwards))

    def _native(self, index: int) -> list[ca.Node]:
        """What stands in for a node, if anything does."""
        graph, node = self._graph, self._graph.nodes[index]
        if graph.kinds[index] is Kind.TUNED:
            return self._tuned(index, None)
        # A reshape of what is in memory costs XLA nothing.
        if graph.kinds[index] not in (Kind.MOVE, Kind.ELEMENTWISE) or node.op == "reshape":
            return []
        (root,) = node.results
        is_wanted = root in self._read_natively and root.shape.size > 1
        is_worth = is_wanted or root.shape.size >= self._sizes.small
        if not (is_worth or root in graph.after_tuned):
            return []
        group = Group(graph, index, self._stored, takes_formulas=True)
        formula, target = group.array(root), View.of(root)
        for view in views_of(formula):
            if view.buffer and self._can_lead(view, formula, group):
                return self._tuned(graph.makers[view.buffer], Output(formula, view, target))
        if not is_worth or self._is_better_in_xla(node, formula):
            return []
        lead = max([node, *group.nodes], key=lambda member: cost_rank(member.op))
        plan = Plan(self._machine, lead, self._read_only)
        write(plan, formula, target)
        return self._in_place(plan.nodes, formula, target)

    def _tuned(self, index: int, epilogue: Output | None) -> list[ca.Node]:
        node = self._graph.nodes[index]
        tuned, plan = tuned_ops()[node.op], Plan(self._machine, node, self._read_only)
        group = Group(self._graph, index, self._stored, takes_formulas=tuned.takes_formulas)
        results = [Result(var, epilogue) for var in node.results]
        operands = [group.array(var) for var in node.operands]
        tuned.write(plan, *results, *operands, **node.attributes)
        for step in plan.afterwards:
            step()
        if epilogue is None:
            return plan.nodes
        return self._in_place(plan.nodes, epilogue.formula, epilogue.target, *operands)

    def _in_place(
        self, nodes: list[ca.Node], formula: Array, target: View, *others: Array
    ) -> list[ca.Node]:
        """Lets the last kernel write over the parameter that its result replaces.

        XLA would copy that first. The kernel must read each element of it just as it writes there.
        """
        old, last = target.buffer and self._successions.get(target.buffer), nodes[-1]
        if old is None or old in self._stored or old not in last.operands:
            return nodes
        views = [view for view in views_of(formula) if view.buffer is old]
        if views != [View.of(old)] or any(v.buffer is old for x in others for v in views_of(x)):
            return nodes
        attributes = {**last.attributes, "over": last.operands.index(old)}
        return [*nodes[:-1], last._replace(attributes=attributes)]

    def _can_lead(self, view: View, formula: Array, group: Group) -> bool:
        """Whether `formula` can be the epilogue of the op whose result `view` shows."""
        graph, var = self._graph, view.buffer
        if var is None or graph.kind_behind(var) is not Kind.TUNED or var in self._stored:
            return False
        node = graph.nodes[graph.makers[var]]
        return (
            tuned_ops()[node.op].has_epilogue
            and len(node.results) == 1
            and graph.users[var] <= group.sole
            and sum(other.buffer is var for other in views_of(formula)) == 1
            and is_rearrangement(view)
        )

    def _is_better_in_xla(self, node: ca.Node, formula: Array) -> bool:
        """Whether XLA would make one loop of it and a neighbour, or make a better loop."""
        graph, (root,) = self._graph, node.results
        if any(isinstance(x, Formula) and x.op in _SLOW_IN_XLA for x in parts_of(formula)):
            return False
        whole = [view for view in views_of(formula) if view.distinct == math.prod(view.dims)]
        joins_maker = any(graph.kind_behind(view.buffer) is Kind.FOREIGN for view in whole)
        joins_users = root not in graph.outputs and all(
            user in self._left_to_xla
            and graph.kinds[user] is not Kind.OTHER
            and graph.nodes[user].op != "reshape"
            for user in graph.users[root]
        )
        # Its loop touches only what changes, as when a mask picks one row of a cache.
        keeps_most = node.op == "where" and self._successions.get(root) in node.operands[1:]
        return (
            joins_maker or joins_users or keeps_most or needs_gather(formula, self._machine.lanes)
        )

    def _with_fused_regions(self, node: ca.Node) -> ca.Node:
        if node.op not in ("cond", "switch", "while_loop"):  # Other regions work on scalars.
            return node

        def fused(region: Region[Var]) -> Region[Var]:
            program, sizes, state = region.program, self._sizes, {}
            if node.op == "while_loop":  # There XLA runs small ops without a call for each.
                sizes = sizes._replace(small=sizes.large)
            if region is node.attributes.get("body"):
                pairs = zip(program.outputs, program.parameters, strict=False)
                state = {new: old for new, old in pairs if new.shape == old.shape}
            return Region(fuse(program, self._machine, sizes, state), region.captures)

        return with_regions(node, fused)
