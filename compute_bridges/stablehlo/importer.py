"""Walks a module's ops, and adds each to a `Function` by its rule."""

import functools
import itertools
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from jax.extend.mlir import ir

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.kernels import collect_tables
from compute_api.location import caller_location
from compute_api.value import is_value
from compute_bridges.gaps import Gaps
from compute_bridges.stablehlo.locations import source_line
from compute_bridges.stablehlo.op import InexpressibleError, Op, Rule, Values
from compute_bridges.stablehlo.shapes import shapes_of

RULES: Mapping[str, Rule] = collect_tables("compute_bridges.stablehlo.rules", "RULES")

Scope: TypeAlias = ChainMap[object, Values]
"""What each MLIR value in sight stands for."""
CustomCalls: TypeAlias = Mapping[str, Callable[..., ca.Value | Values | None]]

_RETURNS = frozenset({"func.return", "stablehlo.return"})
_STAND_IN = [ca.Shape("bool")]  # For a value whose type is itself a gap.
_MAY_HAVE_EFFECTS = frozenset({"func.call", "stablehlo.composite", "stablehlo.custom_call"})


class Importer:
    """The state of one translation. Calls are inlined, so that constants show through them."""

    def __init__(
        self, functions: Mapping[str, ir.Operation], name: str, custom_calls: CustomCalls
    ) -> None:
        self.custom_calls, self.gaps = custom_calls, Gaps(name)
        self.shapes = functools.cache(shapes_of)
        self._functions, self._name = functions, name
        self._constants: dict[int, tuple[ca.Value, HostArray]] = {}

    def call(self, f: ca.Function, function: str, arguments: Values) -> Values:
        """Adds the ops of one of the module's functions."""
        blocks = self._functions[function].regions[0].blocks
        if len(blocks) != 1:
            raise InexpressibleError(f"of @{function}, which has {len(blocks)} blocks and not one")
        return self.run(f, blocks[0], arguments, ChainMap())

    def run(self, f: ca.Function, block: ir.Block, arguments: Values, scope: Scope) -> Values:
        """Adds the ops of `block`, and gives what it returns."""
        self._bind(scope, list(block.arguments), arguments)
        outer = caller_location()
        for view in block.operations:
            operation = view.operation
            operands = [x for value in operation.operands for x in scope[value]]
            if operation.name in _RETURNS:
                return operands
            with ca.source_location(*(source_line(operation.location, self._name) or outer)):
                results = self._translate(f, operation, operands, scope)
            self._bind(scope, list(operation.results), results)
        raise InexpressibleError("with a block that does not return")

    def constant(self, f: ca.Function, array: HostArray, dims: Sequence[int]) -> ca.Value:
        """A constant, which `known` will recognise."""
        value = f.broadcast_to(f.constant(array), dims=dims)
        self._constants[id(value)] = value, np.broadcast_to(array, dims)
        return value

    def known(self, x: ca.Value) -> HostArray | None:
        """The elements of `x`, if it is a constant."""
        return self._constants[id(x)][1] if id(x) in self._constants else None

    def _bind(self, scope: Scope, names: Sequence[Any], values: Values) -> None:
        left = iter(values)
        for name in names:
            scope[name] = list(itertools.islice(left, len(self._shapes_or_stand_in(name))))

    def _shapes_or_stand_in(self, value: Any) -> Sequence[ca.Shape]:
        shapes = self.shapes(value.type)
        return _STAND_IN if shapes is None else shapes

    def _translate(
        self, f: ca.Function, operation: ir.Operation, operands: Values, scope: Scope
    ) -> Values:
        name = operation.name
        shapes = [shape for x in operation.results for shape in self._shapes_or_stand_in(x)]
        try:
            if name not in RULES:
                raise InexpressibleError
            for x in (*operation.results, *operation.operands):
                if self.shapes(x.type) is None and name != "func.call":
                    raise InexpressibleError(f"on {x.type}")
            is_empty = shapes and not any(shape.size for shape in shapes)
            if is_empty and not operation.regions and name not in _MAY_HAVE_EFFECTS:
                return [self.constant(f, np.zeros(x.dims, x.dtype), x.dims) for x in shapes]
            results: ca.Value | Values = RULES[name](
                Op(self, scope, f, operation, shapes), *operands
            )
        except InexpressibleError as error:
            return self.gaps.stand_ins(f, f"{name} {error}".strip(), shapes)
        results = [results] if is_value(results) else results
        if (given := [x.shape for x in results]) != shapes:
            mismatch = ca.ShapeError(f"gave {given}; the module declares {shapes}")
            mismatch.op, mismatch.location = name, caller_location()
            raise mismatch
        return results
