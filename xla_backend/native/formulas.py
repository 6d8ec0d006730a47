"""Arrays that are never stored: a kernel works out each element as it needs it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar, cast

from compute_api.dtypes import DType
from compute_api.program import Attributes
from compute_api.shapes import Dims
from xla_backend.native.views import View


@dataclass(frozen=True, eq=False)
class Formula:
    """An elementwise op on arrays of the same sizes."""

    op: str
    operands: tuple[Array, ...]
    attributes: Attributes
    dtype: DType

    @property
    def dims(self) -> Dims:
        return self.operands[0].dims


Array: TypeAlias = View | Formula
SomeArray = TypeVar("SomeArray", bound=Array)


def parts_of(array: Array) -> Iterator[Array]:
    """`array` and all that it is made of, once each."""
    seen, waiting = {array}, [array]
    while waiting:
        yield (part := waiting.pop())
        for operand in part.operands if isinstance(part, Formula) else ():
            if operand not in seen:
                seen.add(operand)
                waiting.append(operand)


def views_of(array: Array) -> list[View]:
    """The views of buffers that `array` reads."""
    return [part for part in parts_of(array) if isinstance(part, View) and part.buffer]


def with_views(array: SomeArray, change: Callable[[View], View]) -> SomeArray:
    """`array`, with `change` applied to each view."""
    done: dict[Array, Array] = {}

    def visit(part: Array) -> Array:
        if part not in done:
            if isinstance(part, View):
                done[part] = change(part)
            else:
                operands = tuple(map(visit, part.operands))
                done[part] = Formula(part.op, operands, part.attributes, part.dtype)
        return done[part]

    return cast(SomeArray, visit(array))


def arranged(array: SomeArray, order: Iterable[int] | None, dims: Iterable[int]) -> SomeArray:
    """`array` transposed by `order`, if there is one, and then reshaped."""
    axes, sizes = tuple(range(len(array.dims)) if order is None else order), tuple(dims)
    return with_views(array, lambda view: view.transposed(axes).reshaped(sizes))


def filled(number: object, dtype: DType, dims: Dims) -> Formula:
    """An array of one number. Its operand is there to give it sizes."""
    sizes = View(None, dtype, 0, ()).broadcast(dims, ())
    return Formula("constant", (sizes,), {"value": number}, dtype)
