"""Ops that reduce axes away."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api.checks import as_bool, canonical_axes
from compute_api.dtypes import BOOL, INEXACT, NUMBER, REAL
from compute_api.ops.family import OpFamily, widen
from compute_api.registry import composite, default_body, primitive
from compute_api.shapes import Dims
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class ReductionOps(OpFamily):
    """Reductions over `axes`, by default all. `keep_dims` leaves those axes with size 1."""

    @primitive(NUMBER, core=True)
    def reduce_sum(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """The sum, in any order. Integers wrap; 16-bit floats add up in `float32`.

        >>> ca.evaluate(f.reduce_sum([[1, 2], [3, 4]], axes=1))
        array([3, 7], dtype=int32)
        """
        return self._reduction("reduce_sum", x, axes, keep_dims)

    @primitive(REAL | BOOL, core=True)
    def reduce_max(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """The greatest element. NaN wins. With no elements, the dtype's lowest value.

        >>> ca.evaluate(f.reduce_max([[1, 2], [3, 4]], axes=1))
        array([2, 4], dtype=int32)
        """
        return self._reduction("reduce_max", x, axes, keep_dims)

    @composite(INEXACT)
    def reduce_mean(
        self, x: Operand, *, axes: int | Sequence[int] | None = None, keep_dims: bool = False
    ) -> Value:
        """The sum over the count, rounded once. With no elements, NaN.

        >>> ca.evaluate(f.reduce_mean([[1.0, 2.0], [3.0, 4.0]], axes=1))
        array([1.5, 3.5], dtype=float32)
        """
        return self._reduction("reduce_mean", x, axes, keep_dims)

    def _reduction(
        self, op: str, x: Operand, axes: int | Sequence[int] | None, keep_dims: bool
    ) -> Value:
        """A kernel sees increasing axes, and never `keep_dims`."""
        x = self.as_value(x)
        axes = tuple(range(x.rank) if axes is None else sorted(canonical_axes(axes, x.rank)))
        result = self._emit(op, x.shape.without_axes(axes), x, axes=axes)
        if as_bool("keep_dims", keep_dims):
            return self._function.expand_dims(result, axes=axes)
        return result


@default_body("reduce_mean")
def _reduce_mean(f: Function, x: Value, *, axes: Dims) -> Value:
    count = math.prod(x.dims[axis] for axis in axes)
    return f.convert(f.reduce_sum(widen(x), axes=axes) / count, dtype=x.dtype)
