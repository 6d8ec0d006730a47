"""`Value`: the result of an op, with Python's operators."""

from __future__ import annotations

from collections.abc import Sequence
from types import EllipsisType
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    NoReturn,
    Protocol,
    TypeAlias,
    Union,
    runtime_checkable,
)

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from compute_api.errors import ArgumentError, DTypeError
from compute_api.shapes import Shape

if TYPE_CHECKING:
    from typing_extensions import TypeIs

    from compute_api.function import Function

Operand: TypeAlias = Union["Value", complex, HostArray, np.generic, Sequence[Any]]
"""What an op takes: a value, or data that becomes a constant."""

Subscript: TypeAlias = int | slice | EllipsisType | None


@runtime_checkable
class Value(Protocol):
    """An array that a `Function` will compute. It has a shape, but no contents yet.

    A `Function` of your own subclasses this, sets `function` and `shape`, and has the operators.
    """

    __slots__ = ()
    __array_ufunc__: ClassVar[None] = None  # Makes `array + value` ask the value.

    function: Function
    shape: Shape

    @property
    def dtype(self) -> DType:
        """The element type."""
        return self.shape.dtype

    @property
    def dims(self) -> tuple[int, ...]:
        """The size of each axis."""
        return self.shape.dims

    @property
    def rank(self) -> int:
        """The number of axes."""
        return len(self.shape.dims)

    def __add__(self, other: Operand) -> Value:
        return self.function.innermost.add(self, other)

    def __radd__(self, other: Operand) -> Value:
        return self.function.innermost.add(other, self)

    def __sub__(self, other: Operand) -> Value:
        return self.function.innermost.sub(self, other)

    def __rsub__(self, other: Operand) -> Value:
        return self.function.innermost.sub(other, self)

    def __mul__(self, other: Operand) -> Value:
        return self.function.innermost.mul(self, other)

    def __rmul__(self, other: Operand) -> Value:
        return self.function.innermost.mul(other, self)

    def __pow__(self, other: Operand) -> Value:
        return self.function.innermost.pow(self, other)

    def __rpow__(self, other: Operand) -> Value:
        return self.function.innermost.pow(other, self)

    def __matmul__(self, other: Operand) -> Value:
        return self.function.innermost.matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Value:
        return self.function.innermost.matmul(other, self)

    def __and__(self, other: Operand) -> Value:
        return self.function.innermost.bitwise_and(self, other)

    def __rand__(self, other: Operand) -> Value:
        return self.function.innermost.bitwise_and(other, self)

    def __or__(self, other: Operand) -> Value:
        return self.function.innermost.bitwise_or(self, other)

    def __ror__(self, other: Operand) -> Value:
        return self.function.innermost.bitwise_or(other, self)

    def __xor__(self, other: Operand) -> Value:
        return self.function.innermost.bitwise_xor(self, other)

    def __rxor__(self, other: Operand) -> Value:
        return self.function.innermost.bitwise_xor(other, self)

    def __lshift__(self, other: Operand) -> Value:
        return self.function.innermost.shift_left(self, other)

    def __rlshift__(self, other: Operand) -> Value:
        return self.function.innermost.shift_left(other, self)

    def __rshift__(self, other: Operand) -> Value:
        return _shift_right(self, self, other)

    def __rrshift__(self, other: Operand) -> Value:
        return _shift_right(self, other, self)

    def __truediv__(self, other: Operand) -> Value:
        return _divide(self, self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return _divide(self, other, self)

    def __neg__(self) -> Value:
        return self.function.innermost.neg(self)

    def __abs__(self) -> Value:
        return self.function.innermost.abs(self)

    def __invert__(self) -> Value:
        return self.function.innermost.bitwise_not(self)

    def __pos__(self) -> Value:
        return self

    def __eq__(self, other: Operand) -> Value:  # type: ignore[override]
        return self.function.innermost.equal(self, other)

    def __ne__(self, other: Operand) -> Value:  # type: ignore[override]
        return self.function.innermost.not_equal(self, other)

    def __lt__(self, other: Operand) -> Value:
        return self.function.innermost.less(self, other)

    def __le__(self, other: Operand) -> Value:
        return self.function.innermost.less_equal(self, other)

    def __gt__(self, other: Operand) -> Value:
        return self.function.innermost.greater(self, other)

    def __ge__(self, other: Operand) -> Value:
        return self.function.innermost.greater_equal(self, other)

    def __getitem__(self, index: Subscript | tuple[Subscript, ...]) -> Value:
        return self.function.innermost.subscript(self, index=index)

    def __hash__(self) -> int:
        return id(self)

    def __floordiv__(self, other: Operand) -> NoReturn:
        raise ArgumentError("Python's // and % round down; use f.div and f.rem, which truncate")

    def __mod__(self, other: Operand) -> NoReturn:
        self.__floordiv__(other)

    def __rfloordiv__(self, other: Operand) -> NoReturn:
        self.__floordiv__(other)

    def __rmod__(self, other: Operand) -> NoReturn:
        self.__floordiv__(other)

    def __bool__(self) -> NoReturn:
        raise ArgumentError(
            f"this {self.shape} value has no truth until the program runs; "
            "branch with f.cond, or choose elements with f.where"
        )

    def __iter__(self) -> NoReturn:
        raise ArgumentError(
            f"this {self.shape} value is one result, not a sequence; index it instead"
        )

    if not TYPE_CHECKING:  # Or NumPy's stubs would type `array + value` as an array.

        def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
            raise ArgumentError(
                f"this {self.shape} value has no contents until the program runs; "
                "to join values, use f.concatenate"
            )


def is_value(item: object) -> TypeIs[Value]:
    """Whether `item` is a `Value`. Much quicker than `isinstance` on a protocol."""
    return type(getattr(item, "shape", None)) is Shape and hasattr(item, "function")


def spread(operands: Sequence[Operand]) -> tuple[Operand, ...]:
    """`operands`, with each tuple or list of values or arrays replaced by its items."""
    flat: list[Operand] = []
    for x in operands:
        if isinstance(x, (tuple, list)) and any(
            is_value(i) or isinstance(i, np.ndarray) for i in x
        ):
            flat += x
        else:
            flat.append(x)
    return tuple(flat)


def _divide(owner: Value, x: Operand, y: Operand) -> Value:
    if owner.dtype in dtypes.INTEGER:
        raise DTypeError(
            f"/ needs floats, got {owner.dtype}; use f.div, which truncates, or f.convert first"
        )
    return owner.function.innermost.div(x, y)


def _shift_right(owner: Value, x: Operand, count: Operand) -> Value:
    f = owner.function.innermost
    if owner.dtype in dtypes.SIGNED:
        return f.shift_right_arithmetic(x, count)
    return f.shift_right_logical(x, count)
