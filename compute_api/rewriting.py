"""Passes from `Program` to `Program`, made by replaying through a rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from compute_api.builder import Builder
from compute_api.errors import NotSupportedError
from compute_api.program import Attributes, Program, Region, map_regions
from compute_api.shapes import Shape
from compute_api.value import Value


class Call(NamedTuple):
    """An op on its way into a function: the arguments of `emit`."""

    op: str
    operands: Sequence[Value]
    attributes: Attributes
    shapes: Sequence[Shape]


Rule: TypeAlias = Callable[["Rewriter", Call], Sequence[Value]]
"""Gives the results of a call: `f.keep(call)`, or other ops, which pass through the rule too."""


class Rewriter(Builder):
    """A builder that asks a rule what to record for each op."""

    def __init__(self, name: str, rule: Rule, *, in_region: bool) -> None:
        super().__init__(name)
        self.in_region = in_region
        self._rule = rule
        self._producers: dict[int, tuple[Value, Call]] = {}

    def emit(
        self, op: str, operands: Sequence[Value], attributes: Attributes, shapes: Sequence[Shape]
    ) -> Sequence[Value]:
        """Hands the op to the rule."""
        if op == "parameter":
            return super().emit(op, operands, attributes, shapes)
        return self._rule(self, Call(op, operands, attributes, shapes))

    def keep(self, call: Call) -> Sequence[Value]:
        """Records `call` as it is, but for its regions, which are rewritten by the same rule."""
        attributes = map_regions(call.attributes, self._rewrite_region)
        results = super().emit(call.op, call.operands, attributes, call.shapes)
        for result in results:
            self._producers[id(result)] = (result, call)
        return results

    def producer(self, value: Value) -> Call | None:
        """The call that gave `value`, or None for a parameter."""
        return self._producers[id(value)][1] if id(value) in self._producers else None

    def _rewrite_region(self, region: Region[Value]) -> Region[Value]:
        return Region(rewrite(region.program, self._rule, in_region=True), region.captures)


def rewrite(program: Program, rule: Rule, *, in_region: bool = False) -> Program:
    """`program` with `rule` applied to every op, in regions too."""
    if program.named_axes:
        raise NotSupportedError(
            f"{program.name!r} has the named axes {sorted(program.named_axes)}, but fixed sizes "
            "are needed here; give them with program.specialise(name=size)"
        )
    f = Rewriter(program.name, rule, in_region=in_region)
    parameters = [f.parameter(var.name, var.shape) for var in program.parameters]
    return f.build(*program.replay(f, *parameters))
