"""Ops that cut a box out of an array, or write one into it."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from compute_api import dtypes
from compute_api.checks import as_bool, as_int, as_ints, canonical_axis
from compute_api.dtypes import ALL
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import differ, is_named, larger, smaller, surely
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body, primitive, sugar
from compute_api.shapes import Dims
from compute_api.value import Operand, Subscript, Value, spread

if TYPE_CHECKING:
    from compute_api.function import Function


class SlicingOps(OpFamily):
    """Slices."""

    @primitive(ALL, core=True)
    def slice(
        self,
        x: Operand,
        *,
        starts: Sequence[int],
        stops: Sequence[int],
        strides: Sequence[int] | None = None,
    ) -> Value:
        """`x[start:stop:stride]` on every axis, with `0 <= start <= stop <= size` and `stride > 0`.

        >>> ca.evaluate(f.slice([0, 1, 2, 3, 4], starts=[1], stops=[5], strides=[2]))
        array([1, 3], dtype=int32)
        """
        x = self.as_value(x)
        starts = as_ints("starts", starts, length=x.rank)
        stops = as_ints("stops", stops, length=x.rank)
        strides = (1,) * x.rank if strides is None else strides
        strides = as_ints("strides", strides, length=x.rank, least=1)
        dims: list[int] = []
        for axis, (start, stop, size) in enumerate(zip(starts, stops, x.dims, strict=True)):
            if surely(start < 0, stop < start, size < stop):
                raise ShapeError(
                    f"axis {axis} is cut at {start}:{stop}; expected 0 <= start <= stop <= {size}"
                )
            dims.append((stop - start - 1) // strides[axis] + 1)
        shape = x.shape.with_dims(dims)
        if shape == x.shape:
            return x
        if self._shapes_only:
            return self._emit("slice", shape, x)
        strides = tuple(step if size > 1 else 1 for step, size in zip(strides, shape, strict=True))
        stops = tuple(
            start + (size - 1) * step + 1 if size else start
            for start, step, size in zip(starts, strides, shape, strict=True)
        )
        return self._emit("slice", shape, x, starts=starts, stops=stops, strides=strides)

    @sugar(ALL, sample=lambda f, x: x[0])
    def subscript(self, x: Operand, *, index: Subscript | tuple[Subscript, ...]) -> Value:
        """`x[index]`: NumPy's basic indexing, by integers, slices, `None` and `...`.

        >>> ca.evaluate(f.constant([[1, 2, 3], [4, 5, 6]])[-1, ::-2])
        array([6, 4], dtype=int32)
        """
        x = self.as_value(x)
        picks: list[Any] = []
        dims = []
        for item in _spell_out(index, x.rank):
            if item is None:
                dims.append(1)
                continue
            size = x.dims[len(picks)]
            try:
                if isinstance(item, slice):
                    dims.append(_slice_length(item, size))
                else:
                    position = _position(as_int("an index", item), len(picks), size)
                    item = slice(position, position + 1)
            except ShapeError:
                raise
            except (TypeError, ValueError):
                raise ArgumentError(
                    f"cannot index by {item!r}; expected an integer, a slice of integers whose "
                    "step is not 0, None or ... (to index by a value, use f.take or "
                    "f.dynamic_slice)"
                ) from None
            picks.append(item)
        if self._shapes_only:
            return self._emit("subscript", x.shape.with_dims(dims), x)
        ranges = [range(size)[pick] for size, pick in zip(x.dims, picks, strict=True)]
        rising = [(r[::-1] if r.step < 0 else r) or range(0) for r in ranges]
        x = self.slice(
            x,
            starts=[r.start for r in rising],
            stops=[r[-1] + 1 if r else 0 for r in rising],
            strides=[r.step if len(r) > 1 else 1 for r in rising],
        )
        falling = [axis for axis, r in enumerate(ranges) if r.step < 0 and len(r) > 1]
        return self._function.reshape(self._function.reverse(x, axes=falling), dims=dims)

    @sugar(ALL, sample=lambda f, x: f.slice_in_dim(x, start=1))
    def slice_in_dim(
        self, x: Operand, *, start: int = 0, stop: int | None = None, stride: int = 1, axis: int = 0
    ) -> Value:
        """`slice` on one axis. A negative `start` or `stop` counts from the end.

        >>> ca.evaluate(f.slice_in_dim([[1, 2, 3], [4, 5, 6]], start=-2, axis=1)).tolist()
        [[2, 3], [5, 6]]
        """
        x = self.as_value(x)
        axis = canonical_axis(axis, x.rank)
        size = x.dims[axis]
        ends = as_int("start", start), size if stop is None else as_int("stop", stop)
        start, stop = (end if surely(end < -size) else _from_start(end, size) for end in ends)
        return self._slice_axis(x, axis, start, stop, as_int("stride", stride, least=1))

    @sugar(ALL, sample=lambda f, x: f.index_in_dim(x, index=1))
    def index_in_dim(
        self, x: Operand, *, index: int, axis: int = 0, keep_dims: bool = False
    ) -> Value:
        """Entry `index` of `axis`, which is dropped unless `keep_dims`. -1 is the last entry.

        >>> ca.evaluate(f.index_in_dim([[1, 2, 3], [4, 5, 6]], index=-1, axis=1))
        array([3, 6], dtype=int32)
        """
        x = self.as_value(x)
        axis = canonical_axis(axis, x.rank)
        position = _position(as_int("index", index), axis, x.dims[axis])
        x = self._slice_axis(x, axis, position, position + 1, 1)
        return x if as_bool("keep_dims", keep_dims) else self._function.squeeze(x, axes=axis)

    @composite(ALL, sample=lambda f, x: f.dynamic_slice(x, 0, 1, sizes=(1, 1)))
    def dynamic_slice(self, x: Operand, *starts: Operand, sizes: Sequence[int]) -> Value:
        """The box of `sizes` that begins at `starts`, which are clamped so that it fits.

        `starts` is a scalar for each axis, given one by one or as a list, or else one vector. They
        share one integer dtype. A negative start is 0. A kernel always sees scalars.

        >>> ca.evaluate(f.dynamic_slice([0, 1, 2, 3, 4], 9, sizes=[2]))
        array([3, 4], dtype=int32)
        """
        x = self.as_value(x)
        sizes = as_ints("sizes", sizes, length=x.rank, least=0)
        _check_fits("the slice", sizes, x)
        scalars = self._starts(starts, x.rank)
        if not x.rank:
            return x
        return self._emit("dynamic_slice", x.shape.with_dims(sizes), x, *scalars, sizes=sizes)

    @composite(ALL, sample=lambda f, x: f.dynamic_update_slice(x, x, 0, 0))
    def dynamic_update_slice(self, x: Operand, update: Operand, *starts: Operand) -> Value:
        """`x` with `update` written over the box that begins at `starts`.

        `update` has the dtype and rank of `x`. `starts` is given and clamped as in `dynamic_slice`.
        If `x` is donated, it is written where it lies.

        >>> ca.evaluate(f.dynamic_update_slice([0, 0, 0, 0], [1, 2], 9))
        array([0, 0, 1, 2], dtype=int32)
        """
        x, update = self._matching(x, update)
        if update.rank != x.rank:
            raise ShapeError(f"the update has rank {update.rank}; expected {x.rank}")
        _check_fits("the update", update.dims, x)
        scalars = self._starts(starts, x.rank)
        if not x.rank:
            return update
        return self._emit("dynamic_update_slice", x.shape, x, update, *scalars)

    def _slice_axis(self, x: Value, axis: int, start: int, stop: int, stride: int) -> Value:
        starts, stops, strides = [0] * x.rank, list(x.dims), [1] * x.rank
        starts[axis], stops[axis], strides[axis] = start, stop, stride
        return self.slice(x, starts=starts, stops=stops, strides=strides)

    def _starts(self, starts: Sequence[Operand], rank: int) -> list[Value]:
        """One integer scalar for each of `rank` axes."""
        starts = [s for s in spread(starts) if not isinstance(s, (list, tuple)) or s]
        values = self._matching(*starts) if starts else []
        values = [self._typed("a start", start, dtypes.ANY_INTEGER) for start in values]
        is_vector = [start.rank for start in values] == [1]
        if not is_vector and any(start.rank for start in values):
            given = ", ".join(str(start.shape) for start in values)
            raise ShapeError(f"the starts are {given}; expected scalars, or one vector")
        if differ(count := values[0].dims[0] if is_vector else len(values), rank):
            raise ShapeError(f"got {count} starts; expected {rank}, one for each axis")
        return [self.index_in_dim(values[0], index=i) for i in range(rank)] if is_vector else values


def _check_fits(name: str, sizes: Dims, x: Value) -> None:
    for axis, (size, most) in enumerate(zip(sizes, x.dims, strict=True)):
        if surely(size > most):
            raise ShapeError(f"{name} has size {size} on axis {axis}; expected at most {most}")


def _spell_out(index: object, rank: int) -> list[object]:
    """The items of `index`, with whole slices for `...` and for the axes that it leaves out."""
    items = list(index) if isinstance(index, tuple) else [index]
    dots = [place for place, item in enumerate(items) if item is ...]
    used = sum(item is not None and item is not ... for item in items)
    if len(dots) > 1:
        raise ArgumentError(f"the index has {len(dots)} ellipses; expected at most one")
    if used > rank:
        raise ShapeError(f"the index names {used} axes; expected at most {rank}")
    place = dots[0] if dots else len(items)
    return [*items[:place], *[slice(None)] * (rank - used), *items[place + 1 :]]


def _from_start(index: int, size: int) -> int:
    """A negative `index` counts from the end. So does a named one that is never positive."""
    return index + size if index != 0 and surely(index <= 0) else index


def _position(index: int, axis: int, size: int) -> int:
    if surely(index < -size, index >= size):
        raise ShapeError(
            f"index {index} is out of range for axis {axis}; expected {-size} to {size - 1}"
        )
    return _from_start(index, size)


def _slice_length(cut: slice, size: int) -> int:
    """`len(range(size)[cut])`, for named sizes too."""
    if not (is_named(size) or is_named(cut.start) or is_named(cut.stop)):
        return len(range(size)[cut])
    step = range(0)[:: cut.step].step

    def place(end: Any, default: int) -> int:
        if end is None:
            return default
        at = _from_start(as_int("an index", end) if is_named(end) else operator.index(end), size)
        return at if step > 0 else size - 1 - at  # Backwards, it counts from the far end.

    start, stop = place(cut.start, 0), place(cut.stop, size)
    span = larger(smaller(stop - start, size - start, stop, size), 0)
    return (span - 1) // abs(step) + 1


def _as_vector(f: Function, starts: Sequence[Value]) -> Value:
    return f.concatenate([f.reshape(start, dims=1) for start in starts])


@default_body("dynamic_slice")
def _dynamic_slice(f: Function, x: Value, *starts: Value, sizes: Dims) -> Value:
    axes, start = range(x.rank), _as_vector(f, starts)
    return f.gather(
        x, start, offset_axes=axes, collapsed_axes=(), indexed_axes=axes, slice_sizes=sizes
    )


@default_body("dynamic_update_slice")
def _dynamic_update_slice(f: Function, x: Value, update: Value, *starts: Value) -> Value:
    axes, start = range(x.rank), _as_vector(f, starts)
    most = dtypes.highest(start.dtype)
    last = np.array([min(x.dims[a] - update.dims[a], most) for a in axes], start.dtype)
    start = f.where(start < 0, 0, f.where(start < last, start, last))  # A scatter does not clamp.
    return f.scatter(x, start, update, offset_axes=axes, collapsed_axes=(), indexed_axes=axes)
