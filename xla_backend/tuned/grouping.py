"""Finds the moves and elementwise ops that a kernel can work out as it reads its operands."""

import heapq
from collections import defaultdict
from collections.abc import Container

import compute_api as ca
from compute_api.program import Var
from xla_backend.native.formulas import Array, Formula, filled, with_views
from xla_backend.native.views import IrregularError, View
from xla_backend.tuned.choices import Kind, Sizes, kind_of, moved, tuned_ops
from xla_backend.tuned.demand import left_to_xla

_LARGEST_GROUP = 160  # Nodes. It keeps formulas well within Python's depth of recursion.
_CHEAP = {"add", "convert", "greater", "less", "maximum", "mul", "neg", "not_equal", "sub"}
_LONGEST_REPEATED = 3
_MANY_WAYS = -1


class Graph:
    """Who makes and who uses each array of a program. Nodes go by their positions."""

    def __init__(self, program: ca.Program, sizes: Sizes) -> None:
        self.nodes, self.outputs = program.nodes, set(program.outputs)
        self.kinds = [kind_of(node, sizes) for node in self.nodes]
        for index in left_to_xla(program, self.kinds):
            self.kinds[index] = Kind.FOREIGN
        self.makers = {var: i for i, node in enumerate(self.nodes) for var in node.results}
        self.users: dict[Var, set[int]] = defaultdict(set)
        for i, node in enumerate(self.nodes):
            for var in node.inputs:
                self.users[var].add(i)
        self.after_tuned: set[Var] = set()
        """What could be the epilogue of a tuned op."""
        self.repeatable: set[Var] = set()
        """What is cheaper for each user to work out again than to store."""
        self._look_along_chains()

    def kind_behind(self, var: Var | None) -> Kind | None:
        return self.kinds[self.makers[var]] if var in self.makers else None

    def _look_along_chains(self) -> None:
        broadcasts: set[Var] = set()
        lengths: dict[Var, int] = {}
        for node, kind in zip(self.nodes, self.kinds, strict=True):
            if kind is Kind.TUNED:
                self.after_tuned.update(node.results)
            if kind not in (Kind.MOVE, Kind.ELEMENTWISE):
                continue
            (result,) = node.results
            whole = {x for x in node.operands if x.shape.size == result.shape.size} - broadcasts
            if not whole and node.op != "slice":
                broadcasts.add(result)
            if not self.after_tuned.isdisjoint(whole):
                self.after_tuned.add(result)
            if node.op in _CHEAP and len(whole) < 2 and self._need_not_be_stored(result):
                lengths[result] = 1 + sum(lengths.get(x, 0) for x in whole)
        self.repeatable = {var for var, length in lengths.items() if length <= _LONGEST_REPEATED}

    def _need_not_be_stored(self, var: Var) -> bool:
        return var not in self.outputs and all(
            self.kinds[i] is Kind.ELEMENTWISE
            or (self.kinds[i] is Kind.TUNED and tuned_ops()[self.nodes[i].op].takes_formulas)
            for i in self.users[var]
        )


class Group:
    """The node `root`, and what it takes in. The `stored` arrays exist in memory anyway."""

    def __init__(
        self, graph: Graph, root: int, stored: Container[Var], *, takes_formulas: bool
    ) -> None:
        self._graph = graph
        self._ways = {root: root}  # For each member, the last move between it and the root.
        self.sole = {root}
        """The members whose results nothing else needs."""
        waiting = [-index for index in self._makers_of(root)]
        heapq.heapify(waiting)
        seen = set(waiting)
        while waiting and len(self._ways) < _LARGEST_GROUP:
            index = -heapq.heappop(waiting)  # The latest, so that all its users have had a turn.
            if self._joins(index, stored, takes_formulas):
                for earlier in {-maker for maker in self._makers_of(index)} - seen:
                    seen.add(earlier)
                    heapq.heappush(waiting, earlier)
        self._arrays: dict[Var, Array] = {}
        for index in sorted(self._ways):
            if graph.kinds[index] is not Kind.TUNED:
                self._arrays[graph.nodes[index].results[0]] = self._result_of(index)

    @property
    def nodes(self) -> list[ca.Node]:
        return [self._graph.nodes[index] for index in self._ways]

    def array(self, var: Var) -> Array:
        """`var`, in terms of what lies outside the group."""
        return self._arrays[var] if var in self._arrays else View.of(var)

    def _makers_of(self, index: int) -> set[int]:
        makers = self._graph.makers
        return {makers[var] for var in self._graph.nodes[index].operands if var in makers}

    def _joins(self, index: int, stored: Container[Var], takes_formulas: bool) -> bool:
        graph, kind = self._graph, self._graph.kinds[index]
        if not (kind is Kind.MOVE or (takes_formulas and kind in (Kind.SOURCE, Kind.ELEMENTWISE))):
            return False
        (var,) = graph.nodes[index].results
        ways = {self._way_through(user, var) for user in graph.users[var] if user in self._ways}
        way = ways.pop() if len(ways) == 1 else _MANY_WAYS
        is_sole = var not in stored and graph.users[var] <= self.sole
        is_repeatable = var not in stored and var in graph.repeatable
        # What is read in many ways, as through a broadcast, would be worked out many times.
        if kind is Kind.ELEMENTWISE and (way == _MANY_WAYS or not (is_sole or is_repeatable)):
            return False
        self._ways[index] = way
        if is_sole:
            self.sole.add(index)
        return True

    def _way_through(self, user: int, var: Var) -> int:
        if self._graph.kinds[user] is not Kind.MOVE:
            return self._ways[user]
        repeats = self._graph.nodes[user].results[0].shape.size > var.shape.size
        return _MANY_WAYS if repeats or self._ways[user] == _MANY_WAYS else user

    def _result_of(self, index: int) -> Array:
        node = self._graph.nodes[index]
        shape, operands = node.results[0].shape, tuple(map(self.array, node.operands))
        if node.op == "constant":
            return filled(node.attributes["value"].reshape(()), shape.dtype, shape.dims)
        if node.op == "iota":
            axis = node.attributes["axis"]
            line = View.of(Var(shape.with_dims([shape[axis]])))._replace(buffer=None)
            return line.broadcast(shape.dims, [axis])
        if self._graph.kinds[index] is Kind.ELEMENTWISE:
            return Formula(node.op, operands, node.attributes, shape.dtype)
        try:
            return with_views(operands[0], lambda view: moved(view, node))
        except IrregularError:
            self.sole.clear()  # Its operand is stored, and that needs arrays of the group.
            return moved(View.of(node.operands[0]), node)
