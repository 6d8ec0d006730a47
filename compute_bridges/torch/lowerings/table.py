"""The table of lowerings, and what each is given.

A lowering takes a `Call` and then the arguments of the op's schema, with values for tensors. It
returns a value for each result, or `NotImplemented` to have the op decomposed instead.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.named_sizes import is_named

if TYPE_CHECKING:
    from compute_bridges.torch.tracing import Tracer

Number = bool | int | float | complex
Lowering = TypeVar("Lowering", bound=Callable[..., Any])

_LOWERINGS: dict[str, Callable[..., Any]] = {}
_MOST_E4M3 = 448  # That dtype has no infinity. Where ours overflows to NaN, PyTorch's saturates.


def lowers(names: str) -> Callable[[Lowering], Lowering]:
    """Registers a lowering for `names`: "sum" for every overload, "sum.default" or "prims::sum"."""

    def register(lowering: Lowering) -> Lowering:
        _LOWERINGS.update(dict.fromkeys(qualified(names), lowering))
        return lowering

    return register


def qualified(names: str) -> list[str]:
    """Each of `names`, with its namespace."""
    return [name if "::" in name else f"aten::{name}" for name in names.split()]


def look_up(table: dict[str, Callable[..., Any]], op: Any) -> Callable[..., Any] | None:
    """The entry for the overload `op`, or else for all overloads of its name."""
    name = op._schema.name
    return table.get(f"{name}.{op._overloadname}") or table.get(name)


def find_lowering(op: Any) -> Callable[..., Any] | None:
    """The lowering of `op`, if it has one."""
    return look_up(_LOWERINGS, op)


@dataclass(frozen=True)
class Call:
    """One use of an op. `arguments` and `results` are PyTorch's, with fake tensors."""

    tracer: Tracer
    op: Any
    arguments: Sequence[Any]
    results: Any
    shapes: Sequence[ca.Shape | None]
    wanted: Collection[int] | None

    @property
    def f(self) -> ca.Function:
        """Where to add ops."""
        return self.tracer.f

    @property
    def out(self) -> ca.Shape:
        """The shape of the first result."""
        assert self.shapes[0] is not None
        return self.shapes[0]

    def cast(self, x: ca.Value | Number, dtype: ca.DType | None = None) -> ca.Value:
        """`x` in `dtype`, by default the result's. Like C++, it wraps what is too large."""
        dtype = dtype or self.out.dtype
        if is_named(x):
            return self.f.convert(self.f.constant(x, "int64"), dtype=dtype)
        if not isinstance(x, (bool, int, float, complex)):
            if x.dtype in dtypes.FLOAT and dtype in dtypes.INTEGER and dtype.itemsize < 4:
                x = self.f.convert(x, dtype="int32")
            if dtype == dtypes.float8_e4m3fn and x.dtype not in dtypes.BOOL | {dtype}:
                x = self.f.clamp(self.cast(x, dtypes.float32), -_MOST_E4M3, _MOST_E4M3)
            return x if x.dtype == dtype else self.f.convert(x, dtype=dtype)
        if isinstance(x, complex) and dtype not in dtypes.COMPLEX | dtypes.BOOL:
            x = x.real
        with np.errstate(all="ignore"):
            return self.f.constant(np.array(x).astype(dtype))

    def wide(self, x: ca.Value | Number) -> ca.Value:
        """`x` in the dtype that PyTorch computes the result in: `float32` for a 16-bit float."""
        if not (isinstance(x, (bool, int, float, complex)) or is_named(x)) and x.rank:
            x = self.cast(x)
        return self.cast(x, dtypes.accumulator(self.out.dtype))

    def reject(
        self,
        bad: ca.Value,
        message: str,
        error: type[ca.ComputeError] = ca.ExecutionError,
        details: ca.Value | None = None,
        size: int = 0,
    ) -> None:
        """Makes a call raise if any of `bad` is true. See `Checks.reject`."""
        name = self.op._schema.name.partition("::")[2]
        self.tracer.checks.reject(self.f, bad, error, f"{name}: {message}", details, size)


def with_axis(f: ca.Function, x: ca.Value, dim: int) -> tuple[ca.Value, int]:
    """`x` and the axis `dim` of it. PyTorch lets a scalar pass for a vector of one element."""
    return (x, dim % x.rank) if x.rank else (f.reshape(x, dims=1), 0)


def for_each_axis(numbers: Sequence[int] | int, rank: int) -> list[int]:
    """A stride, padding or dilation, of which PyTorch lets one number stand for all."""
    numbers = [numbers] if isinstance(numbers, int) else list(numbers)
    return numbers * rank if len(numbers) == 1 else numbers
