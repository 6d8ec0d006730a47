"""Ops that run regions, and ops that hold the compiler back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar, cast, overload

from compute_api import dtypes
from compute_api.dtypes import ALL, BOOL
from compute_api.errors import ArgumentError
from compute_api.ops.family import OpFamily
from compute_api.program import Region
from compute_api.registry import composite, default_body, primitive
from compute_api.shapes import Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


Results = TypeVar("Results")


class ControlOps(OpFamily):
    """Calls, loops and branches.

    A region is a Python function, called once as `region(f, *values)` with a `Function` of its
    own. It may use outer values. The op returns a tuple if the region does, and else one value.
    """

    @composite(ALL, sample=lambda f, x: f.call(lambda f, y: y, x), typed_by_result=True)
    def call(
        self, function: Callable[..., Results], *operands: Operand, name: str | None = None
    ) -> Results:
        """Calls `function` as a sub-function, which shows under `name` in the program.

        >>> ca.evaluate(f.call(lambda f, x: x * x, [2, 3], name="square"))
        array([4, 9], dtype=int32)
        """
        name = getattr(function, "__name__", "function") if name is None else name
        if not isinstance(name, str):
            raise ArgumentError(f"name must be a string, got {name!r}")
        values = [self.as_value(x) for x in operands]
        body, many = self._region(name, function, [x.shape for x in values])
        return cast(
            Results, _as_returned(self._emit_many("call", _outputs(body), *values, body=body), many)
        )

    @primitive(ALL, core=True)
    def while_loop(
        self, condition: Callable[..., Operand], body: Callable[..., Results], *state: Operand
    ) -> Results:
        """Replaces `state` by `body(f, *state)` for as long as `condition(f, *state)` is true.

        The condition is a boolean scalar, and the state keeps its shapes and dtypes.

        >>> ca.evaluate(f.while_loop(lambda f, x: x < 100, lambda f, x: x * 2, 1))
        array(128, dtype=int32)
        """
        if not state:
            raise ArgumentError("got no state; expected at least one value")
        values = [self.as_value(x) for x in state]
        shapes = [x.shape for x in values]
        test, _ = self._region("condition", condition, shapes, [Shape("bool")])
        step, many = self._region("body", body, shapes, shapes)
        results = self._emit_many("while_loop", shapes, *values, condition=test, body=step)
        return cast(Results, _as_returned(results, many))

    @primitive(ALL, core=True, typed_by_result=True)
    def cond(
        self,
        predicate: Operand,
        on_true: Callable[..., Results],
        on_false: Callable[..., object],
        *operands: Operand,
    ) -> Results:
        """Runs one of two regions on `operands`, as the boolean scalar `predicate` says.

        Both must return the same shapes and dtypes.

        >>> ca.evaluate(f.cond(False, lambda f, x: x + 1, lambda f, x: x - 1, 10))
        array(9, dtype=int32)
        """
        predicate = self._scalar(
            "predicate", self._typed("predicate", predicate, BOOL), dtypes.bool_
        )
        values = [self.as_value(x) for x in operands]
        shapes = [x.shape for x in values]
        first, many = self._region("on_true", on_true, shapes)
        second, _ = self._region("on_false", on_false, shapes, _outputs(first))
        results = self._emit_many(
            "cond", _outputs(first), predicate, *values, on_true=first, on_false=second
        )
        return cast(Results, _as_returned(results, many))

    @overload
    def optimization_barrier(self, x: Operand, /) -> Value: ...
    @overload
    def optimization_barrier(
        self, x: Operand, y: Operand, /, *more: Operand
    ) -> tuple[Value, ...]: ...
    @composite(ALL)
    def optimization_barrier(self, *operands: Operand) -> Value | tuple[Value, ...]:
        """The operands, unchanged. A compiler may not look through it, or move work across it.

        >>> ca.evaluate(f.optimization_barrier([1, 2]))
        array([1, 2], dtype=int32)
        """
        if not operands:
            raise ArgumentError("got no operands; expected at least one")
        values = [self.as_value(x) for x in operands]
        results = self._emit_many("optimization_barrier", [x.shape for x in values], *values)
        return _as_returned(results, len(results) > 1)


def _outputs(region: Region[Value]) -> list[Shape]:
    return [var.shape for var in region.program.outputs]


def _as_returned(results: tuple[Value, ...], many: bool) -> Value | tuple[Value, ...]:
    return results if many else results[0]


@default_body("call")
def _call(f: Function, *operands: Value, body: Region[Value]) -> Sequence[Value]:
    return body.program.replay(f, *operands, *body.captures)


@default_body("optimization_barrier")
def _optimization_barrier(f: Function, *operands: Value) -> Sequence[Value]:
    return operands  # A backend that runs one kernel at a time has no optimiser to hold back.
