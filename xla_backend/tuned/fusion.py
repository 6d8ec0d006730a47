"""Chooses the nodes that become native kernels, and what else each kernel takes in.

The walk goes from the outputs back, and knows which arrays must exist in memory. For each of those
it makes one kernel: of a tuned op, of a group of elementwise ops, or of both. Moves of axes are
only ever views. All else is left to XLA.
"""

import dataclasses
import heapq
from collections import defaultdict
from collections.abc import Collection

import compute_api as ca
from compute_api.program import Region, Var, map_regions, regions_in
from xla_backend.native.cursor import Output
from xla_backend.native.elementwise import TRANSCENDENTAL
from xla_backend.native.formulas import Array, Formula, filled, parts_of, views_of, with_views
from xla_backend.native.machine import Machine
from xla_backend.native.views import IrregularError, View
from xla_backend.tuned.choices import MOVES, Kind, Sizes, is_large, kind_of, moved, tuned_ops
from xla_backend.tuned.maps import write
from xla_backend.tuned.plan import Plan
from xla_backend.tuned.results import Result, is_rearrangement

_LARGEST_GROUP = 160  # Nodes. It keeps formulas well within Python's depth of recursion.
_CHEAP = {"add", "convert", "greater", "less", "maximum", "mul", "neg", "not_equal", "sub"}
_LONGEST_REPEATED = 3


def fuse(program: ca.Program, machine: Machine, sizes: Sizes) -> ca.Program:
    """`program`, with native nodes."""
    if not is_large(program, sizes):
        return program
    return dataclasses.replace(program, nodes=_Fuser(program, machine, sizes).nodes())


class _Fuser:
    def __init__(self, program: ca.Program, machine: Machine, sizes: Sizes) -> None:
        self._all, self._machine, self._sizes = program.nodes, machine, sizes
        self._kinds = [kind_of(node, sizes) for node in program.nodes]
        self._makers = {var: i for i, node in enumerate(program.nodes) for var in node.results}
        self._users: dict[Var, set[int]] = defaultdict(set)
        for i, node in enumerate(program.nodes):
            for var in node.inputs:
                self._users[var].add(i)
        self._outputs = set(program.outputs)
        self._needed = set(program.outputs)
        self._read_natively: set[Var] = set()
        self._left_to_xla: set[int] = set()
        self._after_tuned: set[Var] = set()
        self._repeats: dict[Var, int] = {}
        self._note_neighbours()

    def nodes(self) -> tuple[ca.Node, ...]:
        parts = []
        for index, node in reversed(list(enumerate(self._all))):
            if not self._needed.isdisjoint(node.results) or node.has_effects:
                native = self._native(index)
                for new in native or ():
                    self._read_natively.update(new.operands)
                if native is None:
                    self._left_to_xla.add(index)
                parts.append(native or [self._with_fused_regions(node)])
                self._needed.update(var for new in parts[-1] for var in new.inputs)
        return tuple(node for part in reversed(parts) for node in part)

    def _note_neighbours(self) -> None:
        """Finds what follows a tuned op, and what is cheaper to work out again than to store."""
        is_spread: set[Var] = set()
        for node, kind in zip(self._all, self._kinds, strict=True):
            if kind is Kind.TUNED:
                self._after_tuned.update(node.results)
            if kind not in (Kind.MOVE, Kind.ELEMENTWISE):
                continue
            result = node.results[0]
            whole = [x for x in node.operands if x.shape.size == result.shape.size]
            whole = [x for x in dict.fromkeys(whole) if x not in is_spread]
            if not whole:
                is_spread.add(result)
            if not self._after_tuned.isdisjoint(whole):
                self._after_tuned.add(result)
            if node.op in _CHEAP and len(whole) < 2 and self._is_never_stored(result):
                self._repeats[result] = 1 + sum(self._repeats.get(x, 0) for x in whole)

    def _is_never_stored(self, var: Var) -> bool:
        return var not in self._outputs and all(
            self._kinds[i] is Kind.ELEMENTWISE
            or (self._kinds[i] is Kind.TUNED and tuned_ops()[self._all[i].op].takes_formulas)
            for i in self._users[var]
        )

    def _native(self, index: int) -> list[ca.Node] | None:
        node, kind = self._all[index], self._kinds[index]
        if kind is Kind.TUNED:
            return self._tuned(index, None)
        if kind not in (Kind.MOVE, Kind.ELEMENTWISE):
            return None
        (root,) = node.results
        is_wanted = root in self._read_natively and root.shape.size > 1
        is_worth = is_wanted or root.shape.size >= self._sizes.small
        if node.op == "reshape" or not (is_worth or root in self._after_tuned):
            return None  # A reshape of what is in memory costs XLA nothing.
        group = self._group(index, takes_formulas=True)
        formula, target = self._array(root, group, {}, is_root=True), View.of(root)
        if head := self._head(formula, group):
            return self._tuned(self._makers[head.buffer], Output(formula, head, target))  # type: ignore[index]
        if not is_worth or (not is_wanted and self._is_better_in_xla(root, formula)):
            return None
        plan = Plan(self._machine, node.location)
        write(plan, formula, target)
        return plan.nodes

    def _tuned(self, index: int, epilogue: Output | None) -> list[ca.Node]:
        node = self._all[index]
        tuned, plan = tuned_ops()[node.op], Plan(self._machine, node.location)
        group, done = self._group(index, tuned.takes_formulas), dict[Var, Array]()
        results = [*map(Result, node.results[:-1]), Result(node.results[-1], epilogue)]
        operands = [self._array(var, group, done) for var in node.operands]
        tuned.write(plan, *results, *operands, **node.attributes)
        for step in plan.afterwards:
            step()
        self._kinds[index] = Kind.DONE
        return plan.nodes

    def _group(self, root: int, takes_formulas: bool) -> set[int]:
        """The nodes that `root` works out for itself."""
        group, sole = {root}, {root}
        waiting = [-self._makers[var] for var in self._all[root].operands if var in self._makers]
        heapq.heapify(waiting)
        seen, spread = set(waiting), set[Var]()
        while waiting and len(group) < _LARGEST_GROUP:
            index = -heapq.heappop(waiting)
            node, kind = self._all[index], self._kinds[index]
            var = node.results[0]
            is_sole = var not in self._needed and self._users[var] <= sole
            users = [self._all[i] for i in self._users[var] & group]
            if any(
                user.op in MOVES
                and (user.results[0] in spread or user.results[0].shape.size > var.shape.size)
                for user in users
            ):
                spread.add(var)  # To work it out for each of its repeats would be a waste.
            is_cheap = var not in self._needed and self._repeats.get(var, 99) <= _LONGEST_REPEATED
            is_free = kind in (Kind.MOVE, Kind.SOURCE)
            is_inlined = kind is Kind.ELEMENTWISE and var not in spread and (is_sole or is_cheap)
            if (
                is_free
                and (node.op != "constant" or takes_formulas)
                or (takes_formulas and is_inlined)
            ):
                group.add(index)
                if is_sole:
                    sole.add(index)
                for maker in {-self._makers[x] for x in node.operands if x in self._makers} - seen:
                    seen.add(maker)
                    heapq.heappush(waiting, maker)
        self._sole = sole
        return group if takes_formulas else {i for i in group if self._kinds[i] is not Kind.SOURCE}

    def _array(
        self, var: Var, group: Collection[int], done: dict[Var, Array], is_root: bool = False
    ) -> Array:
        if var not in done:
            index = self._makers.get(var, -1)
            done[var] = (
                self._inlined(self._all[index], group, done) if index in group else View.of(var)
            )
        return done[var]

    def _inlined(self, node: ca.Node, group: Collection[int], done: dict[Var, Array]) -> Array:
        shape, operands = (
            node.results[0].shape,
            [self._array(x, group, done) for x in node.operands],
        )
        if node.op == "constant":
            return filled(node.attributes["value"], shape.dtype, shape.dims)
        if node.op == "iota":
            axis = node.attributes["axis"]
            line = View.of(Var(shape.with_dims([shape[axis]])))._replace(buffer=None)
            return line.broadcast(shape.dims, [axis])
        if node.op not in MOVES:
            return Formula(node.op, tuple(operands), node.attributes, shape.dtype)
        try:
            return with_views(operands[0], lambda view: moved(view, node))
        except IrregularError:
            self._sole = set()  # What is stored for this needs its own operands in memory.
            return moved(View.of(node.operands[0]), node)

    def _head(self, formula: Array, group: set[int]) -> View | None:
        """The result of a tuned op that nothing but `formula` reads, and in just one way."""
        views = views_of(formula)
        for view in sorted(views, key=lambda view: -self._makers.get(view.buffer, -1)):  # type: ignore[arg-type]
            var = view.buffer
            if var not in self._makers or var in self._needed or not self._users[var] <= self._sole:
                continue
            index = self._makers[var]
            node = self._all[index]
            if (
                self._kinds[index] is Kind.TUNED
                and tuned_ops()[node.op].has_epilogue
                and len(node.results) == 1
                and sum(other.buffer is var for other in views) == 1
                and is_rearrangement(view)
            ):
                return view
        return None

    def _is_better_in_xla(self, root: Var, formula: Array) -> bool:
        """Whether XLA would make one loop of it and a neighbour, and has no slow op to run."""
        if any(
            isinstance(part, Formula) and part.op in TRANSCENDENTAL for part in parts_of(formula)
        ):
            return False
        before = [
            self._makers.get(view.buffer)
            for view in views_of(formula)
            if view.dims == root.shape.dims and view.distinct == root.shape.size
        ]  # type: ignore[arg-type]
        after = self._users[root] & self._left_to_xla
        return any(i is not None and self._kinds[i] is Kind.FOREIGN for i in before) or (
            bool(after)
            and root not in self._outputs
            and all(
                i in after and self._kinds[i] is not Kind.OTHER and self._all[i].op != "reshape"
                for i in self._users[root]
            )
        )

    def _with_fused_regions(self, node: ca.Node) -> ca.Node:
        if not node.regions:
            return node

        def fused(region: Region[Var]) -> Region[Var]:
            return Region(fuse(region.program, self._machine, self._sizes), region.captures)

        attributes = map_regions(node.attributes, fused)
        return node._replace(attributes=attributes, regions=tuple(regions_in(attributes)))
