"""Ops that rearrange axes. They keep every bit of every element."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api.checks import as_ints, as_tuple, canonical_axes, canonical_axis
from compute_api.dtypes import ALL
from compute_api.errors import ArgumentError, ShapeError
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body, primitive, sugar
from compute_api.shapes import Dims, Shape
from compute_api.value import Operand, Value, spread

if TYPE_CHECKING:
    from compute_api.function import Function


class ShapingOps(OpFamily):
    """Reshapes, transposes, broadcasts and joins."""

    @primitive(ALL, core=True)
    def reshape(self, x: Operand, *, dims: int | Sequence[int]) -> Value:
        """The same elements, in row-major order, with new sizes. One size may be -1: the rest.

        >>> ca.evaluate(f.reshape([1, 2, 3, 4], dims=(-1, 2))).tolist()
        [[1, 2], [3, 4]]
        """
        x, dims = self.as_value(x), as_ints("dims", dims, least=-1)
        size, known = x.shape.size, math.prod(d for d in dims if d != -1)
        if dims.count(-1) > 1:
            raise ShapeError(f"dims is {dims}; expected at most one -1")
        if -1 in dims:
            if known == 0 or size % known:
                raise ShapeError(f"no one size for the -1 in {dims} gives {size} elements")
            dims = tuple(size // known if d == -1 else d for d in dims)
        elif known != size:
            raise ShapeError(f"dims {dims} holds {known} elements; expected {size}")
        return x if dims == x.dims else self._emit("reshape", x.shape.with_dims(dims), x, dims=dims)

    @sugar(ALL, sample=lambda f, x: f.squeeze(f.reshape(x, dims=(4, 1))))
    def squeeze(self, x: Operand, *, axes: int | Sequence[int] | None = None) -> Value:
        """Removes `axes`, which must have size 1. By default, every such axis.

        >>> ca.evaluate(f.squeeze([[1], [2]]))
        array([1, 2], dtype=int32)
        """
        x = self.as_value(x)
        ones = [axis for axis, size in enumerate(x.dims) if size == 1]
        removed = ones if axes is None else canonical_axes(axes, x.rank)
        for axis in removed:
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

    @primitive(ALL, core=True)
    def broadcast_in_dim(self, x: Operand, *, dims: Sequence[int], axes: Sequence[int]) -> Value:
        """Repeats `x` to fill `dims`. Axis `i` of `x` becomes axis `axes[i]` of the result.

        Each axis of `x` must have size 1 or the size of its place. A kernel only ever sees `axes`
        in increasing order.

        >>> ca.evaluate(f.broadcast_in_dim([1, 2], dims=(2, 3), axes=(0,))).tolist()
        [[1, 1, 1], [2, 2, 2]]
        """
        x, dims = self.as_value(x), as_ints("dims", dims, least=0)
        axes = canonical_axes(as_ints("axes", axes, length=x.rank), len(dims))
        for size, axis in zip(x.dims, axes, strict=True):
            if size not in (1, dims[axis]):
                raise ShapeError(
                    f"cannot broadcast size {size} to axis {axis} of {dims}; "
                    f"expected size 1 or {dims[axis]}"
                )
        x = self.transpose(x, axes=sorted(range(x.rank), key=axes.__getitem__))
        return self._expand(x, dims, tuple(sorted(axes)))

    @sugar(ALL, sample=lambda f, x: f.broadcast_to(x, dims=(2, 2, 2)))
    def broadcast_to(self, x: Operand, *, dims: Sequence[int]) -> Value:
        """Repeats `x` to fill `dims`, by NumPy's rule: the last axes are lined up.

        >>> ca.evaluate(f.broadcast_to([1, 2], dims=(2, 2))).tolist()
        [[1, 2], [1, 2]]
        """
        x, dims = self.as_value(x), as_ints("dims", dims, least=0)
        if len(dims) < x.rank:
            raise ShapeError(f"dims {dims} has rank {len(dims)}; expected at least {x.rank}")
        return self.broadcast_in_dim(x, dims=dims, axes=range(len(dims) - x.rank, len(dims)))

    @primitive(ALL, core=True)
    def concatenate(self, *values: Operand, axis: int = 0) -> Value:
        """Joins values along `axis`. They must agree in dtype and on every other axis.

        The values may also come as one list.

        >>> ca.evaluate(f.concatenate([1, 2], [3]))
        array([1, 2, 3], dtype=int32)
        """
        if not (values := spread(values)):
            raise ArgumentError("got no values; expected at least one")
        first, *rest = parts = self._matching(*values)
        axis = canonical_axis(axis, first.rank)
        others = first.shape.without_axes([axis])
        for part in rest:
            if part.rank != first.rank or part.shape.without_axes([axis]) != others:
                raise ShapeError(
                    f"cannot join {first.shape} and {part.shape}; "
                    f"expected equal sizes on every axis but {axis}"
                )
        dims = (*first.dims[:axis], sum(part.dims[axis] for part in parts), *first.dims[axis + 1 :])
        return self._emit("concatenate", first.shape.with_dims(dims), *parts, axis=axis)

    @primitive(ALL, core=True)
    def pad(self, x: Operand, fill: Operand, *, padding: Sequence[Sequence[int]]) -> Value:
        """Surrounds and interleaves `x` with the scalar `fill`.

        `padding` has `(low, high)` or `(low, high, interior)` for the leading axes; later axes get
        none. `interior` goes between neighbours. A negative `low` or `high` then cuts. A kernel
        sees a triple for every axis, and never a negative number.

        >>> ca.evaluate(f.pad([1, 2, 3], 0, padding=[(1, -1, 1)]))
        array([0, 1, 0, 2, 0], dtype=int32)
        """
        x, fill = self._matching(x, fill)
        fill = self._scalar("fill", fill, x.dtype)
        triples = _padding_triples(padding, x.rank)
        dims = []
        for axis, (size, (low, high, interior)) in enumerate(zip(x.dims, triples, strict=True)):
            dims.append(low + high + size + interior * max(size - 1, 0))
            if dims[-1] < 0:
                raise ShapeError(
                    f"padding {triples[axis]} leaves axis {axis} with size {dims[-1]}; "
                    "expected at least 0"
                )
        shape = x.shape.with_dims(dims)
        cuts = [_cut(size, *triple) for size, triple in zip(x.dims, triples, strict=True)]
        if any(start >= stop for start, stop, _ in cuts):
            return self._expand(fill, shape.dims)
        x = self._function.slice(x, starts=[c[0] for c in cuts], stops=[c[1] for c in cuts])
        return self._emit("pad", shape, x, fill, padding=tuple(cut[2] for cut in cuts))

    @composite(ALL)
    def reverse(self, x: Operand, *, axes: int | Sequence[int] | None = None) -> Value:
        """Reverses the order of the elements along `axes`, by default along all.

        >>> ca.evaluate(f.reverse([1, 2, 3]))
        array([3, 2, 1], dtype=int32)
        """
        x = self.as_value(x)
        axes = tuple(range(x.rank) if axes is None else sorted(canonical_axes(axes, x.rank)))
        return self._emit("reverse", x.shape, x, axes=axes) if axes else x


def _padding_triples(padding: Sequence[Sequence[int]], rank: int) -> list[Dims]:
    entries = [as_ints("an entry of padding", entry) for entry in as_tuple("padding", padding)]
    if len(entries) > rank:
        raise ShapeError(f"padding has {len(entries)} entries; expected at most {rank}")
    for entry in entries:
        if len(entry) not in (2, 3) or min(entry[2:], default=0) < 0:
            raise ShapeError(
                f"padding holds {entry}; expected (low, high) or (low, high, interior >= 0)"
            )
    return [(*entry, 0)[:3] for entry in entries] + [(0, 0, 0)] * (rank - len(entries))


def _cut(size: int, low: int, high: int, interior: int) -> tuple[int, int, Dims]:
    """The range of elements that negative padding leaves, and the padding that they then need."""
    step = interior + 1
    front, back = max(0, -(low // step)), max(0, -(high // step))
    interior = interior if size - front - back > 1 else 0
    return front, size - back, (low + front * step, high + back * step, interior)


@default_body("reverse")
def _reverse(f: Function, x: Value, *, axes: Dims) -> Value:
    for axis in axes:
        if (size := x.dims[axis]) > 1:
            x = f.take(x, size - 1 - f.iota(shape=Shape("int32", (size,))), axis=axis)
    return x
