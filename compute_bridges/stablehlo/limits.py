"""Limits on a module's size, once its calls are inlined."""

from collections.abc import Iterator, Mapping
from typing import Any

from jax.extend.mlir import ir

import compute_api as ca

MAX_OPS = 5_000_000
MAX_NESTING = 64

_CALLEE = {"func.call": "callee", "stablehlo.composite": "decomposition"}


class Measure:
    """Refuses a module that inlining would blow up, before any of that is done."""

    def __init__(self, functions: Mapping[str, ir.Operation], name: str) -> None:
        self._functions, self._name = functions, name
        self._known: dict[str, tuple[int, int]] = {}

    def of_function(self, function: str, depth: int) -> tuple[int, int]:
        """Its number of ops, and how deep its calls and regions go."""
        if function not in self._known:
            self._known[function] = self._of_regions(self._functions[function], depth)
        return self._known[function]

    def _of_regions(self, operation: ir.Operation, depth: int) -> tuple[int, int]:
        count = height = 0
        for inner in _ops_in(operation) if depth < MAX_NESTING else ():
            size = below = 0
            if inner.name in _CALLEE:
                callee = inner.attributes[_CALLEE[inner.name]].value
                size, below = self.of_function(callee, depth + 1)
            elif inner.regions:
                size, below = self._of_regions(inner, depth + 1)
            count, height = count + size + 1, max(height, below)
        if depth + height >= MAX_NESTING:
            raise ca.ArgumentError(
                f"{self._name} is recursive, or nests deeper than the limit of {MAX_NESTING}"
            )
        if count > MAX_OPS:
            raise ca.ArgumentError(
                f"{self._name} has more ops than the limit of {MAX_OPS}, once its calls are inlined"
            )
        return count, height + 1


def _ops_in(operation: ir.Operation) -> Iterator[Any]:
    return (
        x.operation for region in operation.regions for block in region for x in block.operations
    )
