"""`Builder`: the `Function` that records a `Program`."""

from __future__ import annotations

from collections.abc import Sequence
from types import MappingProxyType

from compute_api.errors import ArgumentError, DTypeError, ScopeError, ShapeError
from compute_api.function import Function
from compute_api.location import caller_location, pinned_location
from compute_api.program import Attributes, Node, Program, Region, Var, map_regions, regions_in
from compute_api.shapes import Shape
from compute_api.value import Operand, Value, spread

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
        regions: Sequence[Region[Var]] = ()
        if attributes and regions_in(attributes):
            attributes = map_regions(attributes, self._store_region)
            regions = tuple(regions_in(attributes))
        frozen = MappingProxyType({**attributes}) if attributes else _NO_ATTRIBUTES
        inputs, results = tuple(map(self._var, operands)), tuple(map(Var, shapes))
        location = pinned_location.get() or self._call_site or caller_location()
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
        return Program(self.name, tuple(self._parameters.values()), tuple(nodes[::-1]), results)

    def _declare(self, name: str, shape: Shape) -> Symbol:
        if name in self._parameters:
            raise ArgumentError(f"{self.name!r} already has a parameter {name!r}; pick a new name")
        var = self._parameters[name] = Var(shape, name)
        return Symbol(self, var)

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
                if value.shape != shape:
                    error = ShapeError if value.dims != shape.dims else DTypeError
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
