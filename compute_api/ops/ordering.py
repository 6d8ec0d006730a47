"""Ops that put elements in order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, overload

import numpy as np

from compute_api import dtypes
from compute_api.checks import as_bool, as_int, canonical_axis
from compute_api.dtypes import ALL, COMPLEX
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import differ, surely
from compute_api.ops.family import OpFamily
from compute_api.ops.scalar_regions import apply_elementwise, is_elementwise
from compute_api.program import Region
from compute_api.registry import composite, default_body, primitive
from compute_api.shapes import Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class OrderingOps(OpFamily):
    """Sorts. All are stable, descending too, and keep every bit of every element.

    But for `sort_by`, floats are ordered as `-inf < negatives < -0 < +0 < positives < +inf < NaN`,
    subnormals included. All NaNs tie, whatever their sign.
    """

    @composite(ALL - COMPLEX)
    def sort(self, x: Operand, *, axis: int = -1, descending: bool = False) -> Value:
        """The elements of each line along `axis`, in order.

        >>> ca.evaluate(f.sort([np.nan, 0.0, -0.0, -1.0])).tolist()
        [-1.0, -0.0, 0.0, nan]
        """
        x = self.as_value(x)
        axis, descending = _sorted_axis(x, axis), as_bool("descending", descending)
        return self._emit("sort", x.shape, x, axis=axis, descending=descending)

    @primitive(ALL - COMPLEX, core=True)
    def argsort(self, x: Operand, *, axis: int = -1, descending: bool = False) -> Value:
        """For each place in `sort(x)`, the `int32` position along `axis` that it comes from.

        >>> ca.evaluate(f.argsort([5, 7, 5, 9], descending=True))
        array([3, 1, 0, 2], dtype=int32)
        """
        x = self.as_value(x)
        axis, descending = _sorted_axis(x, axis), as_bool("descending", descending)
        shape = x.shape.with_dtype(dtypes.int32)
        return self._emit("argsort", shape, x, axis=axis, descending=descending)

    @composite(ALL - COMPLEX, sample=lambda f, x: f.top_k(x, k=1))
    def top_k(self, x: Operand, *, k: int, axis: int = -1) -> tuple[Value, Value]:
        """The first `k` places of a descending `sort` and `argsort`: values, then indices.

        >>> values, indices = f.top_k([5, 7, 5, 9], k=3)
        >>> ca.evaluate(values).tolist(), ca.evaluate(indices).tolist()
        ([9, 7, 5], [3, 1, 0])
        """
        x = self.as_value(x)
        axis, k = _sorted_axis(x, axis), as_int("k", k, least=0)
        if surely(k > x.dims[axis]):
            raise ShapeError(f"k is {k}; expected at most {x.dims[axis]}, the size of axis {axis}")
        shape = x.shape.with_dims((*x.dims[:axis], k, *x.dims[axis + 1 :]))
        shapes = shape, shape.with_dtype(dtypes.int32)
        values, indices = self._emit_many("top_k", shapes, x, k=k, axis=axis)
        return values, indices

    @overload
    def sort_by(
        self, comparator: Callable[..., Operand], x: Operand, /, *, axis: int = -1
    ) -> Value: ...
    @overload
    def sort_by(
        self,
        comparator: Callable[..., Operand],
        x: Operand,
        y: Operand,
        /,
        *more: Operand,
        axis: int = -1,
    ) -> tuple[Value, ...]: ...
    @composite(ALL, sample=lambda f, x: f.sort_by(lambda f, a, b: f.not_equal(a, a), x))
    def sort_by(
        self, comparator: Callable[..., Operand], *operands: Operand, axis: int = -1
    ) -> Value | tuple[Value, ...]:
        """Sorts operands of equal sizes together. Several operands give a tuple.

        `comparator(f, x_a, x_b, y_a, y_b, ...)` gets the scalars at two places of each operand,
        and says whether place a must come before place b. If that is no strict weak order (`<` is
        none once there is a NaN), each backend may pick its own permutation.

        >>> _, names = f.sort_by(lambda f, a, b, *_: a > b, [5, 7, 5], [10, 20, 30])
        >>> ca.evaluate(names)
        array([20, 10, 30], dtype=int32)
        """
        if not operands:
            raise ArgumentError("got no operands; expected at least one")
        values = [self.as_value(x) for x in operands]
        if any(differ(x.dims, values[0].dims) for x in values):
            given = " and ".join(map(str, dict.fromkeys(x.dims for x in values)))
            raise ShapeError(f"the operands have sizes {given}; expected equal sizes")
        axis = _sorted_axis(values[0], axis)
        scalars = [Shape(x.dtype) for x in values for _ in "ab"]
        region, _ = self._region("comparator", comparator, scalars, [Shape("bool")])
        if region.program.has_effects:
            raise ArgumentError("comparator has effects; expected a region that only computes")
        shapes = [x.shape for x in values]
        results = self._emit_many("sort_by", shapes, *values, comparator=region, axis=axis)
        return results if len(results) > 1 else results[0]


def _sorted_axis(x: Value, axis: int) -> int:
    axis = canonical_axis(axis, x.rank)
    if surely(x.dims[axis] >= 2**31):
        raise ShapeError(f"axis {axis} has size {x.dims[axis]}; expected less than 2**31")
    return axis


def take_along(f: Function, x: Value, indices: Value, axis: int) -> Value:
    """Picks from each line of `x` along `axis`, by the matching line of `indices`."""
    if indices.shape.size == 0:
        return f.slice_in_dim(x, stop=indices.dims[axis], axis=axis)
    before, after = math.prod(x.dims[:axis]), math.prod(x.dims[axis + 1 :])
    picked = f.gather(
        f.reshape(x, dims=(before, -1, after)),
        f.reshape(indices, dims=(before, -1, after, 1)),
        offset_axes=(),
        collapsed_axes=(1,),
        indexed_axes=(1,),
        slice_sizes=(1, 1, 1),
        operand_batch_axes=(0, 2),
        index_batch_axes=(0, 2),
    )
    return f.reshape(picked, dims=indices.dims)


@default_body("sort")
def _sort(f: Function, x: Value, *, axis: int, descending: bool) -> Value:
    return take_along(f, x, f.argsort(x, axis=axis, descending=descending), axis)


@default_body("top_k")
def _top_k(f: Function, x: Value, *, k: int, axis: int) -> Sequence[Value]:
    indices = f.slice_in_dim(f.argsort(x, axis=axis, descending=True), stop=k, axis=axis)
    return take_along(f, x, indices, axis), indices


@default_body("sort_by")
def _sort_by(
    f: Function, *operands: Value, comparator: Region[Value], axis: int
) -> Sequence[Value]:
    """A bitonic network over the original positions, which also break ties."""
    shape = operands[0].shape.with_dtype(dtypes.int32)
    size = shape[axis]
    if size < 2 or not shape.size:
        return operands
    masks = np.array(list(_bitonic_masks(size)), np.int32)

    def exchange(f: Function, stage: Value, order: Value) -> tuple[Value, Value]:
        place = f.iota(shape=shape, axis=axis)
        partner = place ^ f.take(masks, stage)
        other = take_along(f, order, f.where(partner < size, partner, place), axis)
        earlier, later = f.minimum(order, other), f.maximum(order, other)
        pairs = [take_along(f, x, at, axis) for x in operands for at in (later, earlier)]
        inverted = _test_each(f, comparator, pairs)
        return stage + 1, f.where(f.equal(inverted, place < partner), later, earlier)

    start = f.iota(shape=shape, axis=axis)
    _, order = f.while_loop(lambda f, stage, _: stage < len(masks), exchange, 0, start)
    return [take_along(f, x, order, axis) for x in operands]


def _bitonic_masks(size: int) -> Iterator[int]:
    """Each stage pairs place `i` with `i ^ mask`. All sort upwards, so `size` may be any number."""
    for level in range((size - 1).bit_length()):
        yield (2 << level) - 1
        yield from (1 << bit for bit in reversed(range(level)))


def _test_each(f: Function, predicate: Region[Value], arrays: Sequence[Value]) -> Value:
    """A region from scalars to a boolean, at each place of `arrays`."""
    if is_elementwise(predicate.program, len(arrays)):
        return apply_elementwise(f, predicate, *arrays)[0]
    flat, count = [f.reshape(x, dims=-1) for x in arrays], arrays[0].shape.size

    def test(f: Function, i: Value, found: Value) -> tuple[Value, Value]:
        (answer,) = predicate.program.replay(f, *[f.take(x, i) for x in flat], *predicate.captures)
        return i + 1, f.dynamic_update_slice(found, f.reshape(answer, dims=1), i)

    start = f.full(False, shape=Shape("bool", (count,)))
    _, found = f.while_loop(lambda f, i, _: i < count, test, 0, start)
    return f.reshape(found, dims=arrays[0].dims)
