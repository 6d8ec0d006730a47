"""Ops that rearrange axes. They keep every bit of every element."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api.checks import as_ints, canonical_axes
from compute_api.dtypes import ALL
from compute_api.errors import ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body, primitive, sugar
from compute_api.shapes import Dims, Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class ShapingOps(OpFamily):
    """Reshapes, transposes and reversals."""

    @primitive(ALL, core=True)
    def reshape(self, x: Operand, *, dims: int | Sequence[int | str]) -> Value:
        """The same elements, in row-major order, with new sizes. One size may be -1: the rest.

        >>> ca.evaluate(f.reshape([1, 2, 3, 4], dims=(-1, 2))).tolist()
        [[1, 2], [3, 4]]
        """
        x, dims = self.as_value(x), as_ints("dims", dims, least=-1)
        size, known = x.shape.size, math.prod(d for d in dims if d != -1)
        if dims.count(-1) > 1:
            raise ShapeError(f"dims is {dims}; expected at most one -1")
        if -1 in dims:
            if known == 0 or differ(size % known, 0):
                raise ShapeError(f"no one size for the -1 in {dims} gives {size} elements")
            dims = tuple(size // known if d == -1 else d for d in dims)
        elif differ(known, size):
            raise ShapeError(f"dims {dims} holds {known} elements; expected {size}")
        return x if dims == x.dims else self._emit("reshape", x.shape.with_dims(dims), x, dims=dims)

    @sugar(ALL)
    def collapse(self, x: Operand, *, axes: int | Sequence[int] | None = None) -> Value:
        """Merges `axes`, one or more neighbours in increasing order, into one. By default, all.

        >>> f.collapse(np.zeros((2, 3, 4)), axes=(1, 2)).dims
        (2, 12)
        """
        x = self.as_value(x)
        if axes is None:
            return self.reshape(x, dims=x.shape.size)
        axes = canonical_axes(axes, x.rank)
        if not axes or axes != tuple(range(axes[0], axes[-1] + 1)):
            raise ShapeError(f"axes is {axes}; expected one or more neighbours in increasing order")
        merged = math.prod(x.dims[axis] for axis in axes)
        return self.reshape(x, dims=(*x.dims[: axes[0]], merged, *x.dims[axes[-1] + 1 :]))

    @sugar(ALL, sample=lambda f, x: f.squeeze(f.reshape(x, dims=(4, 1))))
    def squeeze(self, x: Operand, *, axes: int | Sequence[int] | None = None) -> Value:
        """Removes `axes`, which must have size 1. By default, every such axis.

        >>> ca.evaluate(f.squeeze([[1], [2]]))
        array([1, 2], dtype=int32)
        """
        x = self.as_value(x)
        ones = [axis for axis, size in enumerate(x.dims) if not differ(size, 1)]
        removed = ones if axes is None else canonical_axes(axes, x.rank)
        for axis in removed:
            if axes is None and x.dims[axis] != 1:
                raise ShapeError(f"axis {axis} has size 1 in some calls only; expected axes=")
            if axis not in ones:
                raise ShapeError(f"axis {axis} has size {x.dims[axis]}; expected 1")
        return self.reshape(x, dims=x.shape.without_axes(removed).dims)

    @sugar(ALL, sample=lambda f, x: f.expand_dims(x, axes=0))
    def expand_dims(self, x: Operand, *, axes: int | Sequence[int]) -> Value:
        """Adds axes of size 1, at the positions `axes` of the result.

        >>> f.expand_dims([1, 2], axes=(0, -1)).dims
        (1, 2, 1)
        """
        x, axes = self.as_value(x), as_ints("axes", axes)
        rank, sizes = x.rank + len(axes), iter(x.dims)
        added = canonical_axes(axes, rank)
        return self.reshape(x, dims=[1 if axis in added else next(sizes) for axis in range(rank)])

    @primitive(ALL, core=True)
    def transpose(self, x: Operand, *, axes: Sequence[int] | None = None) -> Value:
        """Axis `i` of the result is axis `axes[i]` of `x`. By default the axes are reversed.

        >>> ca.evaluate(f.transpose([[1, 2], [3, 4]])).tolist()
        [[1, 3], [2, 4]]
        """
        x = self.as_value(x)
        same = tuple(range(x.rank))
        order = same[::-1] if axes is None else canonical_axes(axes, x.rank)
        if len(order) != x.rank:
            raise ShapeError(f"axes is {order}; expected each of the {x.rank} axes once")
        shape = x.shape.with_dims([x.shape.dims[axis] for axis in order])
        return x if order == same else self._emit("transpose", shape, x, axes=order)

    @sugar(ALL)
    def swap_axes(self, x: Operand, *, axes: Sequence[int] = (-2, -1)) -> Value:
        """Exchanges two axes, by default the last two.

        >>> f.swap_axes(np.zeros((2, 3, 4)), axes=(0, 1)).dims
        (3, 2, 4)
        """
        x = self.as_value(x)
        first, second = canonical_axes(as_ints("axes", axes, length=2), x.rank)
        order = list(range(x.rank))
        order[first], order[second] = second, first
        return self.transpose(x, axes=order)

    @composite(ALL)
    def reverse(self, x: Operand, *, axes: int | Sequence[int] | None = None) -> Value:
        """Reverses the order of the elements along `axes`, by default along all.

        >>> ca.evaluate(f.reverse([1, 2, 3]))
        array([3, 2, 1], dtype=int32)
        """
        x = self.as_value(x)
        axes = tuple(range(x.rank) if axes is None else sorted(canonical_axes(axes, x.rank)))
        return self._emit("reverse", x.shape, x, axes=axes) if axes else x


@default_body("reverse")
def _reverse(f: Function, x: Value, *, axes: Dims) -> Value:
    for axis in axes:
        if (size := x.dims[axis]) > 1:
            x = f.take(x, size - 1 - f.iota(shape=Shape("int32", (size,))), axis=axis)
    return x
