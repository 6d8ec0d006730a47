"""Ops that cut a box out of an array, or write one into it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from compute_api.checks import as_int, as_ints
from compute_api.dtypes import ALL
from compute_api.errors import ArgumentError, ShapeError
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive, sugar
from compute_api.value import Operand, Subscript, Value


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
        for axis, (start, stop, size) in enumerate(zip(starts, stops, x.dims, strict=True)):
            if not 0 <= start <= stop <= size:
                raise ShapeError(
                    f"axis {axis} is cut at {start}:{stop}; expected 0 <= start <= stop <= {size}"
                )
        shape = x.shape.with_dims(map(len, map(range, starts, stops, strides)))
        if shape == x.shape:
            return x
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
        ranges: list[range] = []
        dims = []
        for item in _spell_out(index, x.rank):
            if item is None:
                dims.append(1)
                continue
            ranges.append(_selected(item, len(ranges), x.dims[len(ranges)]))
            if isinstance(item, slice):
                dims.append(len(ranges[-1]))
        rising = [(r[::-1] if r.step < 0 else r) or range(0) for r in ranges]
        x = self.slice(
            x,
            starts=[r.start for r in rising],
            stops=[r[-1] + 1 if r else 0 for r in rising],
            strides=[r.step if len(r) > 1 else 1 for r in rising],
        )
        falling = [axis for axis, r in enumerate(ranges) if r.step < 0 and len(r) > 1]
        return self._function.reshape(self._function.reverse(x, axes=falling), dims=dims)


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


def _selected(item: Any, axis: int, size: int) -> range:
    try:
        if isinstance(item, slice):
            return range(size)[item]
        position = range(size)[as_int("an index", item)]
    except IndexError:
        raise ShapeError(
            f"index {item} is out of range for axis {axis}; expected {-size} to {size - 1}"
        ) from None
    except (TypeError, ValueError):
        raise ArgumentError(
            f"cannot index by {item!r}; expected an integer, a slice of integers whose step is "
            "not 0, None or ... (to index by a value, use f.take or f.dynamic_slice)"
        ) from None
    return range(position, position + 1)
