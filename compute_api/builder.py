"""`Builder`: the `Function` that records a `Program`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from compute_api import limits
from compute_api.errors import ArgumentError, DTypeError, ScopeError, ShapeError
from compute_api.function import Function
from compute_api.location import caller_location, pinned_location
from compute_api.named_sizes import axes_in_scope, differ, named_size
from compute_api.printing import POSITIONAL
from compute_api.program import Attributes, Node, Program, Region, Var, map_regions, regions_in
from compute_api.recorded_calls import as_results, mapped, recorded_node, snapshot
from compute_api.shapes import Shape
from compute_api.value import Operand, Value, is_value, spread

MAX_REGION_DEPTH = 20

_NO_ATTRIBUTES: Attributes = MappingProxyType({})


class Symbol(Value):
    """The `Value` of a `Builder`."""

    __slots__ = ("function", "shape", "var")

    def __init__(self, function: Function, var: Var) -> None:
        self.function = function
        self.shape = var.shape
        self.var = var

    def __repr__(self) -> str:
        return f"<Value {self.shape} of {self.function.name!r}>"


class Builder(Function):
    """Records the ops that are called on it. Use one from one thread at a time.

    >>> f = Builder("double")
    >>> x = f.parameter("x", Shape("int32", (3,)))
    >>> print(f.build(x + x))  # doctest: +ELLIPSIS
    program double(x: int32[3]):
      %0: int32[3] = add(x, x)  # ...
      return %0
    """

    def __init__(self, name: str = "main") -> None:
        if not isinstance(name, str):
            raise ArgumentError(f"a builder's name must be a string, got {name!r}")
        self.name = name
        self._parameters: dict[str, Var] = {}
        self._nodes: list[Node] = []

    def emit(
        self, op: str, operands: Sequence[Value], attributes: Attributes, shapes: Sequence[Shape]
    ) -> Sequence[Value]:
        """Records a node."""
        if op == "parameter":
            return (self._declare(attributes["name"], shapes[0]),)
        if len(self._nodes) >= limits.MAX_NODES:
            raise limits.too_many_nodes(self.name)
        regions: Sequence[Region[Var]] = ()
        if attributes and regions_in(attributes):
            attributes = map_regions(attributes, self._store_region)
            regions = tuple(regions_in(attributes))
        frozen = MappingProxyType({**attributes}) if attributes else _NO_ATTRIBUTES
        inputs, results = tuple(map(self._var, operands)), tuple(map(Var, shapes))
        location = pinned_location.get() or self._call_site or caller_location()
        if not self._shapes_only:
            self._nodes.append(Node(op, inputs, frozen, results, location, regions))
        if len(results) == 1:
            return (Symbol(self, results[0]),)
        return [Symbol(self, var) for var in results]

    def build(self, *outputs: Operand) -> Program:
        """The program that computes `outputs`, without the ops that they do not need.

        A tuple or list of values counts as several outputs, and an empty one as none. The builder
        stays usable.
        """
        given = [x for x in spread(outputs) if not isinstance(x, (tuple, list)) or x]
        results = tuple(self._var(self.as_value(output)) for output in given)
        needed, nodes = set(results), []
        for node in reversed(self._nodes):
            if not needed.isdisjoint(node.results) or node.has_effects:
                needed.update(node.inputs)
                nodes.append(node)
        program = Program(self.name, tuple(self._parameters.values()), tuple(nodes[::-1]), results)
        if program.node_count > limits.MAX_NODES:
            raise limits.too_many_nodes(self.name)
        return program

    def _declare(self, name: str, shape: Shape) -> Symbol:
        if name in self._parameters:
            raise ArgumentError(f"{self.name!r} already has a parameter {name!r}; pick a new name")
        var = self._parameters[name] = Var(shape, name)
        return Symbol(self, var)

    def _axes_with(self, shape: Shape) -> frozenset[str]:
        axes = self._axes | shape.names.intersection(map(str, shape))
        if axes != self._axes and self._open_region is not None:
            raise ScopeError("a region cannot name a new axis; add this parameter before its op")
        return axes

    def _add_call(
        self, method: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        """Adds an op as one node that holds its arguments. `recorded_calls` says why."""
        op = method.__name__
        if op == "parameter" or (op == "constant" and np.ndarray in map(type, arguments)):
            return method(self, *arguments, **keywords)

        def as_size(item: Any) -> Any:
            if is_value(item) and op == "dynamic_reshape":
                return self._known_size(item)
            return named_size(item) if isinstance(item, str) else item

        arguments = snapshot(arguments)
        keywords = {name: snapshot(item) for name, item in keywords.items()}
        if "dims" in keywords:
            keywords["dims"] = mapped(as_size, keywords["dims"])
        returned, regions = self._rehearse(method, arguments, keywords)

        # A method may return an operand as it is, but need not do so for every size.
        results = [Symbol(self, Var(x.shape)) for x in as_results(returned)]
        for result, rehearsed in zip(results, as_results(returned), strict=True):
            if rehearsed in self._sizes:
                self._sizes[result] = self._sizes[rehearsed]
        given = {POSITIONAL: arguments, **keywords}
        location = pinned_location.get() or self._call_site or caller_location()
        variables = [x.var for x in results]
        self._nodes.append(recorded_node(op, given, self._var, regions, variables, location))
        if returned is None:
            return None
        return results[0] if is_value(returned) else tuple(results)

    def _rehearse(
        self, method: Callable[..., Any], arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[Any, list[tuple[object, Region[Var]]]]:
        """Runs `method` but keeps no nodes. Gives its results, and the regions that it made."""
        made: list[tuple[object, Region[Value]]] = []
        enclosing, self._regions_made, self._shapes_only = self._regions_made, made, True
        token = axes_in_scope.set(self._axes)
        try:
            returned = method(self, *arguments, **keywords)
        finally:
            axes_in_scope.reset(token)
            self._regions_made, self._shapes_only = enclosing, False
        return returned, [(code, self._store_region(region)) for code, region in made]

    def _var(self, x: Value) -> Var:
        symbol = x if x.function is self else self._adopt(x)
        return symbol.var  # type: ignore[attr-defined, no-any-return]

    def _store_region(self, region: Region[Value]) -> Region[Var]:
        return Region(region.program, tuple(map(self._var, region.captures)))


class RegionBuilder(Builder):
    """Records a region of `parent`. Each outer value that it uses becomes one more parameter."""

    def __init__(self, name: str, parent: Function) -> None:
        super().__init__(name)
        if parent._depth >= MAX_REGION_DEPTH:
            raise ScopeError(f"regions nest deeper than the limit of {MAX_REGION_DEPTH}")
        self.finished = False
        self._depth = parent._depth + 1
        self._parent = parent
        self._axes = parent._axes
        self._captures: dict[int, tuple[Value, Symbol]] = {}

    def emit(
        self, op: str, operands: Sequence[Value], attributes: Attributes, shapes: Sequence[Shape]
    ) -> Sequence[Value]:
        """Records a node, while the region is open."""
        self._check_open()
        if op == "parameter" and self._parent._open_region is self:
            raise ScopeError(
                f"the region {self.name!r} cannot add parameters; "
                "add them to the outer function, and use them here"
            )
        return super().emit(op, operands, attributes, shapes)

    def finish(self, outputs: Sequence[Operand], expected: Sequence[Shape] | None) -> Region[Value]:
        """The region that returns `outputs`, which must have the `expected` shapes, if given."""
        if expected is None:
            program = self.build(*map(self.as_value, outputs))
        else:
            if len(outputs) != len(expected):
                raise ArgumentError(
                    f"{self.name} returned {len(outputs)} values; expected {len(expected)}"
                )
            values = [self.as_value(x, s.dtype) for x, s in zip(outputs, expected, strict=True)]
            for i, (value, shape) in enumerate(zip(values, expected, strict=True)):
                if (misfits := differ(value.dims, shape.dims)) or value.dtype != shape.dtype:
                    error = ShapeError if misfits else DTypeError
                    raise error(f"result {i} of {self.name} is {value.shape}; expected {shape}")
            program = self.build(*values)
        return Region(program, tuple(outer for outer, _ in self._captures.values()))

    def _check_open(self) -> None:
        if self.finished:
            raise ScopeError(
                f"the region {self.name!r} is finished; return its values from it, and go on "
                "with the results of the op that holds it"
            )

    def _adopt(self, x: Value) -> Value:
        self._check_open()
        outer = self._parent.as_value(x)
        if id(outer) not in self._captures:
            inner = self._declare(f"captured{len(self._captures)}", outer.shape)
            self._captures[id(outer)] = (outer, inner)
        return self._captures[id(outer)][1]
