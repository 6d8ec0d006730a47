"""Ops that run regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar, cast

from compute_api import dtypes
from compute_api.checks import as_tuple
from compute_api.dtypes import ALL, ANY_INTEGER, BOOL
from compute_api.errors import ArgumentError
from compute_api.ops.family import OpFamily
from compute_api.program import Region
from compute_api.registry import composite, default_body, primitive
from compute_api.shapes import Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


Results = TypeVar("Results")

CONTROL_OPS = frozenset({"call", "cond", "switch", "while_loop"})
"""Their regions take whole arrays. Those of all other ops take scalars."""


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

        Both must return the same shapes and dtypes. `on_true` sets them, so only a Python number
        from `on_false` takes the other's dtype.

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

    @composite(
        ALL,
        sample=lambda f, x: f.switch(0, [lambda f, y: y] * 2, x),
        typed_by_result=True,
    )
    def switch(
        self, index: Operand, branches: Sequence[Callable[..., Results]], *operands: Operand
    ) -> Results:
        """Runs `branches[index]` on `operands`. An index out of range takes the last branch.

        `index` is a scalar of any integer dtype. There is at least one branch, and all must return
        the same shapes and dtypes.

        >>> ca.evaluate(f.switch(-2, [lambda f, x: x + 1, lambda f, x: x * 2, lambda f, x: -x], 10))
        array(-10, dtype=int32)
        """
        index = self._typed("index", index, ANY_INTEGER)
        index = self._scalar("index", index, index.dtype)
        if not (branches := as_tuple("branches", branches)):
            raise ArgumentError("got no branches; expected at least one")
        values = [self.as_value(x) for x in operands]
        shapes = [x.shape for x in values]
        first, many = self._region("branch0", branches[0], shapes)
        others = [
            self._region(f"branch{i}", branch, shapes, _outputs(first))[0]
            for i, branch in enumerate(branches[1:], 1)
        ]
        index = self._branch_index(index, last=len(others))
        results = self._emit_many(
            "switch", _outputs(first), index, *values, branches=(first, *others)
        )
        return cast(Results, _as_returned(results, many))

    def _branch_index(self, index: Value, last: int) -> Value:
        """A kernel sees an `int32` index that is in range."""
        f = self._function
        # As an unsigned number, a negative index is past the end too.
        index = f.convert(index, dtype="uint64" if index.dtype.itemsize == 8 else "uint32")
        return f.convert(f.where(f.less(index, last), index, last), dtype="int32")


def _outputs(region: Region[Value]) -> list[Shape]:
    return [var.shape for var in region.program.outputs]


def _as_returned(results: tuple[Value, ...], many: bool) -> Value | tuple[Value, ...]:
    return results if many else results[0]


@default_body("call")
def _call(f: Function, *operands: Value, body: Region[Value]) -> Sequence[Value]:
    return body.program.replay(f, *operands, *body.captures)


@default_body("switch")
def _switch(
    f: Function, index: Value, *operands: Value, branches: Sequence[Region[Value]]
) -> Sequence[Value]:
    def among(f: Function, start: int, stop: int) -> Sequence[Value]:
        if stop - start == 1:
            return _call(f, *operands, body=branches[start])
        middle = (start + stop) // 2  # Halving keeps the regions from nesting deeply.
        return f.cond(
            f.less(index, middle),
            lambda f: among(f, start, middle),
            lambda f: among(f, middle, stop),
        )

    return among(f, 0, len(branches))
