"""The table of ops, filled by the decorators on the methods of `Function`."""

from __future__ import annotations

import enum
import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar, cast

from compute_api.dtypes import DType, DTypes
from compute_api.errors import ArgumentError, ComputeError
from compute_api.location import caller_location
from compute_api.shapes import Shape
from compute_api.value import Value, is_value

if TYPE_CHECKING:
    from compute_api.function import Function

P = ParamSpec("P")
R = TypeVar("R")
Sample: TypeAlias = Callable[[Any, Any], object]  # Typed loosely: it names the op it decorates.


class Tier(enum.Enum):
    """How an op reaches a backend."""

    PRIMITIVE = "primitive"  # Needs a kernel.
    COMPOSITE = "composite"  # Has a default body, which a kernel may replace.
    SUGAR = "sugar"  # Turns into other ops as it is added.


@dataclass
class Op:
    """What is known of an op apart from any one use of it."""

    name: str
    tier: Tier
    dtypes: DTypes
    """The dtypes that the op has a meaning for."""
    method: Callable[..., Any]
    sample: Sample | None = None
    """Adds one typical use of the op, given a 2x2 value. Capabilities are derived from it. Not
    needed if the op takes only operands of that shape and dtype."""
    core: bool = False
    typed_by_result: bool = False
    """Whether the op's dtype is that of its last result, not of its first operand."""
    has_effects: bool = False
    default_body: Callable[..., Value | Sequence[Value]] | None = None

    def dtype_of(self, operands: Sequence[Value], shapes: Sequence[Shape]) -> DType | None:
        """The dtype that a node of this op counts as, if it touches any array."""
        if operands and not self.typed_by_result:
            return operands[0].shape.dtype
        return shapes[-1].dtype if shapes else None

    @functools.cached_property
    def arity(self) -> int:
        """How many positional arguments the method needs."""
        _, *parameters = inspect.signature(self.method).parameters.values()
        return sum(p.default is p.empty and p.kind != p.KEYWORD_ONLY for p in parameters)

    def add_sample(self, f: Function, x: Value) -> object:
        """Adds a typical use of the op on `x`, a 2x2 value."""
        return self.sample(f, x) if self.sample else self.method(f, *[x] * self.arity)


OPS: dict[str, Op] = {}


def primitive(
    dtypes: DTypes,
    *,
    core: bool = False,
    typed_by_result: bool = False,
    has_effects: bool = False,
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Marks a method as an op that needs a kernel."""
    return _register(
        Tier.PRIMITIVE, dtypes, core=core, typed_by_result=typed_by_result, has_effects=has_effects
    )


def composite(
    dtypes: DTypes, *, sample: Sample | None = None, typed_by_result: bool = False
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Marks a method as an op that has a `default_body`."""
    return _register(Tier.COMPOSITE, dtypes, sample=sample, typed_by_result=typed_by_result)


def sugar(
    dtypes: DTypes, *, sample: Sample | None = None
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Marks a method as an op that only calls other ops."""
    return _register(Tier.SUGAR, dtypes, sample=sample)


def default_body(op: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Marks `body(f, *operands, **attributes)` as what `op` does where it has no kernel."""

    def register(body: Callable[..., Any]) -> Callable[..., Any]:
        OPS[op].default_body = body
        return body

    return register


def _register(
    tier: Tier, dtypes: DTypes, **facts: Any
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    def register(method: Callable[P, R]) -> Callable[P, R]:
        OPS[method.__name__] = Op(method.__name__, tier, dtypes, method, **facts)

        @functools.wraps(method)
        def op(*args: P.args, **kwargs: P.kwargs) -> R:
            f: Any = args[0]
            if outermost := f._call_site is None:
                f._call_site = caller_location()
            try:
                if f._axes and outermost:
                    return cast(R, f._add_call(method, args[1:], kwargs))
                return method(*args, **kwargs)
            except ComputeError as error:
                if not error.settled:
                    _blame(error, method, args, kwargs)
                raise
            except TypeError:
                _check_call(method, args, kwargs)
                raise
            finally:
                if outermost:
                    f._call_site = None

        return op

    return register


def _blame(
    error: ComputeError, method: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> None:
    # Each enclosing op overwrites this, so the error ends up naming the op that the user called.
    operands = []
    for name, item in inspect.signature(method).bind(*args, **kwargs).arguments.items():
        if is_value(item):
            operands.append((name, item.shape))
        elif isinstance(item, (list, tuple)):
            operands += [(f"{name}[{i}]", x.shape) for i, x in enumerate(item) if is_value(x)]
    error.op, error.operands, error.location = method.__name__, operands, caller_location()


def _check_call(method: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> None:
    signature = inspect.signature(method)
    try:
        signature.bind(*args, **kwargs)
    except TypeError as mismatch:
        _, *parameters = (p.replace(annotation=p.empty) for p in signature.parameters.values())
        error = ArgumentError(
            f"{mismatch}; expected {method.__name__}{inspect.Signature(parameters)}"
        )
        error.op, error.location = method.__name__, caller_location()
        raise error from None
