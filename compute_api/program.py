"""`Program`: the immutable record of a computation."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

from compute_api import drawing
from compute_api.binding import bind_sizes
from compute_api.errors import ArgumentError, DTypeError, NotSupportedError, ShapeError
from compute_api.location import Location, pinned_location
from compute_api.printing import POSITIONAL, format_program
from compute_api.registry import OPS
from compute_api.shapes import Shape

if TYPE_CHECKING:
    from compute_api.function import Function
    from compute_api.value import Operand, Value

Attributes: TypeAlias = Mapping[str, Any]
Captured = TypeVar("Captured")


class Var:
    """Names one array in a program: a parameter, or a result of a node."""

    __slots__ = ("name", "shape")

    def __init__(self, shape: Shape, name: str = "") -> None:
        self.shape = shape
        self.name = name

    def __repr__(self) -> str:
        return f"<{self.name or 'var'}: {self.shape}>"


@dataclass(frozen=True, eq=False)
class Region(Generic[Captured]):
    """An attribute that holds code, such as a loop body.

    The program takes the region's own arguments, then one for each captured outer array. The
    captures are `Value`s when a region is passed to `emit`, and `Var`s in a `Node`.
    """

    program: Program
    captures: tuple[Captured, ...]


def regions_in(attributes: Attributes) -> list[Region[Any]]:
    """The regions among `attributes`, whether they stand alone or in a tuple."""
    found: list[Region[Any]] = []
    for item in attributes.values():
        if type(item) is Region:
            found.append(item)
        elif type(item) is tuple and item and type(item[0]) is Region:
            found += item
    return found


def map_regions(attributes: Attributes, change: Callable[[Region[Any]], object]) -> Attributes:
    """`attributes`, with `change` applied to each region."""
    if not (attributes and regions_in(attributes)):
        return attributes

    def visit(item: object) -> object:
        if isinstance(item, tuple):
            return tuple(map(visit, item))
        return change(item) if isinstance(item, Region) else item

    return {name: visit(item) for name, item in attributes.items()}


class Node(NamedTuple):
    """One op: `results = kernel(*operands, **attributes)`.

    In a program with named axes a node may hold a call instead. Its attributes are then the keyword
    arguments as they were given, with the others under `POSITIONAL`. No backend sees such a node.
    """

    op: str
    operands: tuple[Var, ...]
    attributes: Attributes
    results: tuple[Var, ...]
    location: Location
    regions: Sequence[Region[Var]]
    """The regions among the attributes."""

    @property
    def inputs(self) -> tuple[Var, ...]:
        """All that the node reads: its operands, then what its regions capture."""
        if not self.regions:
            return self.operands
        return (*self.operands, *[var for region in self.regions for var in region.captures])

    @property
    def has_effects(self) -> bool:
        """Whether the node must run even if nothing uses its results."""
        if self.op in OPS and OPS[self.op].has_effects:
            return True
        return bool(self.regions) and any(region.program.has_effects for region in self.regions)


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """Parameters, nodes in the order they run, and outputs. `Builder.build` makes one."""

    name: str
    parameters: tuple[Var, ...]
    nodes: tuple[Node, ...]
    outputs: tuple[Var, ...]

    @cached_property
    def has_effects(self) -> bool:
        """Whether a run does more than give results."""
        return any(node.has_effects for node in self.nodes)

    @cached_property
    def named_axes(self) -> frozenset[str]:
        """The names whose sizes come with each call."""
        return frozenset().union(*[var.shape.names for var in self.parameters])

    def specialise(self, /, **sizes: int) -> Program:
        """The program that building it with these sizes for its named axes would have given."""
        from compute_api.specialising import specialise  # It needs a Builder, which imports this.

        return specialise(self, sizes)

    @cached_property
    def node_count(self) -> int:
        """How many nodes `walk` gives."""
        inside = (region.program.node_count for node in self.nodes for region in node.regions)
        return len(self.nodes) + sum(inside)

    def walk(self) -> Iterator[Node]:
        """Every node, those inside regions too."""
        for node in self.nodes:
            yield node
            for region in node.regions:
                yield from region.program.walk()

    def replay(self, f: Function, *arguments: Operand) -> tuple[Value, ...]:
        """Adds this program's ops to `f`, with `arguments` for its parameters.

        Each op keeps its source location, and named axes take the sizes that the arguments have.
        Returns the outputs, as values of `f`.
        """
        self.check_argument_count(len(arguments))
        values, named = [], {}
        for parameter, argument in zip(self.parameters, arguments, strict=True):
            values.append(f.as_value(argument, parameter.shape.dtype))
            if parameter.shape.names:
                named[parameter] = values[-1].shape
            else:
                self.check_argument(parameter, values[-1].shape)
        return self.replay_with(f, values, bind_sizes(self, named))

    def replay_with(
        self, f: Function, arguments: Sequence[Value], sizes: Mapping[str, int]
    ) -> tuple[Value, ...]:
        """`replay`, for arguments that are known to fit the given `sizes` of the named axes."""
        values = dict(zip(self.parameters, arguments, strict=True))

        def rebind(region: Region[Var]) -> Region[Value]:
            return Region(region.program, tuple(values[var] for var in region.captures))

        token = pinned_location.set(None)
        try:
            for node in self.nodes:
                pinned_location.set(node.location)
                if POSITIONAL in node.attributes:
                    results = f._call_again(node, values, sizes)
                elif sizes and any(var.shape.names for var in (*node.inputs, *node.results)):
                    raise NotSupportedError(
                        f"{node.op} on named axes was added by emit, at {node.location}; "
                        "expected the op's own method, which can be called again for each size"
                    )
                else:
                    results = f.emit(
                        node.op,
                        [values[var] for var in node.operands],
                        map_regions(node.attributes, rebind) if node.regions else node.attributes,
                        [var.shape for var in node.results],
                    )
                values.update(zip(node.results, results, strict=True))
        finally:
            pinned_location.reset(token)
        return tuple(values[var] for var in self.outputs)

    def check_argument_count(self, count: int) -> None:
        """Raises unless there is one argument for each parameter."""
        if count != len(self.parameters):
            names = ", ".join(parameter.name for parameter in self.parameters)
            raise ArgumentError(
                f"{self.name}({names}) takes {len(self.parameters)} arguments, got {count}"
            )

    def check_argument(self, parameter: Var, shape: Shape) -> None:
        """Raises unless an argument of `shape` fits `parameter`."""
        if shape.key != parameter.shape.key:
            error = ShapeError if shape.dims != parameter.shape.dims else DTypeError
            raise error(
                f"{self.name}: parameter {parameter.name!r} expects {parameter.shape}, got {shape}"
            )

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Writes its graph to a file that ends in `.svg`, `.png`, `.pdf` or `.dot`."""
        drawing.draw(self, path)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """What a notebook shows."""
        return drawing.for_notebook(self)

    def __str__(self) -> str:
        return format_program(self)

    def __repr__(self) -> str:
        return f"<Program {self.name!r}: {len(self.nodes)} nodes>"
