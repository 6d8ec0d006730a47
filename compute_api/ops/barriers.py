"""Ops that hold the compiler back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

from compute_api.dtypes import ALL
from compute_api.errors import ArgumentError
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class BarrierOps(OpFamily):
    """Barriers. They keep every bit."""

    @overload
    def optimization_barrier(self, x: Operand, /) -> Value: ...
    @overload
    def optimization_barrier(
        self, x: Operand, y: Operand, /, *more: Operand
    ) -> tuple[Value, ...]: ...
    @composite(ALL)
    def optimization_barrier(self, *operands: Operand) -> Value | tuple[Value, ...]:
        """The operands, unchanged. A compiler may not look through it, or move work across it.

        One operand gives one value, and several give a tuple.

        >>> ca.evaluate(f.optimization_barrier([1, 2]))
        array([1, 2], dtype=int32)
        """
        if not operands:
            raise ArgumentError("got no operands; expected at least one")
        values = [self.as_value(x) for x in operands]
        results = self._emit_many("optimization_barrier", [x.shape for x in values], *values)
        return results if len(results) > 1 else results[0]

    @composite(ALL)
    def scheduling_barrier(self, x: Operand, *dependencies: Operand) -> Value:
        """`x`, unchanged, for use once all `dependencies` have been computed.

        They may have any shapes, dtypes and contents. None of that reaches the result.

        >>> ca.evaluate(f.scheduling_barrier([1, 2], np.nan))
        array([1, 2], dtype=int32)
        """
        values = [self.as_value(operand) for operand in (x, *dependencies)]
        return self._emit("scheduling_barrier", values[0].shape, *values)


@default_body("optimization_barrier")
def _optimization_barrier(f: Function, *operands: Value) -> Sequence[Value]:
    return operands  # A backend that runs one kernel at a time has no optimiser to hold back.


@default_body("scheduling_barrier")
def _scheduling_barrier(f: Function, x: Value, *dependencies: Value) -> Value:
    if not dependencies:
        return f.optimization_barrier(x)
    return f.optimization_barrier(x, dependencies[0], *dependencies[1:])[0]
