"""What a rule sees of the op that it translates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from jax.extend.mlir import ir

import compute_api as ca
from compute_api.dtypes import HostArray

if TYPE_CHECKING:
    from compute_bridges.stablehlo.importer import Importer, Scope

Values: TypeAlias = Sequence[ca.Value]
Code: TypeAlias = Callable[..., Values]
"""A region, in the form that our own ops take: `code(f, *values)`."""
Rule: TypeAlias = Callable[..., Any]
"""`rule(op, *operands)` gives one value or several. Tuples are flat, and tokens left out."""


class InexpressibleError(Exception):
    """A rule has no translation for this use of its op. The message says what use it is."""


class Op:
    """One op, with the function `f` to add it to and the `shapes` of its results."""

    def __init__(
        self,
        importer: Importer,
        scope: Scope,
        f: ca.Function,
        operation: ir.Operation,
        shapes: Sequence[ca.Shape],
    ) -> None:
        self.importer, self._scope = importer, scope
        self.f, self.operation, self.shapes = f, operation, shapes

    @property
    def shape(self) -> ca.Shape:
        """That of the first result."""
        return self.shapes[0]

    def attribute(self, name: str) -> Any:
        """The MLIR attribute, or None."""
        attributes = self.operation.attributes
        return attributes[name] if name in attributes else None

    def value(self, name: str, default: Any = None) -> Any:
        """A number, flag, string or symbol."""
        attribute = self.attribute(name)
        return default if attribute is None else attribute.value

    def items(self, name: str) -> Any:
        """An array attribute as a list, of lists if it has two axes; or None."""
        attribute = self.attribute(name)
        if isinstance(attribute, ir.DenseElementsAttr):
            return np.asarray(attribute).tolist()
        return None if attribute is None else list(attribute)

    def choice(self, name: str) -> str | None:
        """An enumeration's word, such as "LT", or None."""
        attribute = self.attribute(name)
        return (
            None if attribute is None else str(attribute).rstrip(">").replace("<", " ").split()[-1]
        )

    def region(self, index: int = 0) -> Code:
        """A region. It may use the values around the op."""
        block = self.operation.regions[index].blocks[0]
        return lambda f, *values: self.importer.run(f, block, values, self._scope.new_child())

    def region_dtypes(self, index: int = 0) -> list[ca.DType]:
        """Those of a region's arguments, which may be wider than the op's operands."""
        arguments = self.operation.regions[index].blocks[0].arguments
        return [shape.dtype for x in arguments for shape in self.importer.shapes(x.type) or ()]

    def lone_op(self, index: int = 0) -> ir.Operation | None:
        """The op of a region that just applies one to its two arguments, in order."""
        block = self.operation.regions[index].blocks[0]
        if len(block.operations) != 2:
            return None
        inner, end = (x.operation for x in block.operations)
        is_plain = list(inner.operands) == list(block.arguments)
        return inner if is_plain and list(end.operands) == list(inner.results) else None

    def known(self, x: ca.Value) -> HostArray | None:
        """The elements of `x`, if it is a constant."""
        return self.importer.known(x)

    def known_ints(self, x: ca.Value) -> Any:
        """An operand that stands for an attribute, as a list."""
        if (array := self.known(x)) is None:
            raise InexpressibleError("with sizes that are not constants")
        return array.tolist()
