"""`View`: an array that lies anywhere in a buffer, so that moving its axes moves no data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from compute_api.dtypes import DType
from compute_api.program import Var
from compute_api.shapes import Dims
from xla_backend.native.values import Index, Value

Axis: TypeAlias = tuple[tuple[int, int], ...]
"""The size and stride of each digit of a position, the highest first. Size 1 has no digits."""


class IrregularError(Exception):
    """No strides can say where the elements are."""


class View(NamedTuple):
    """With no buffer, an element is its own offset: that is an iota."""

    buffer: Var | None
    dtype: DType
    start: int
    axes: tuple[Axis, ...]

    @classmethod
    def of(cls, buffer: Var) -> View:
        """The whole of `buffer`."""
        dims = buffer.shape.dims
        axes = [merged([(size, math.prod(dims[i + 1 :]))]) for i, size in enumerate(dims)]
        return cls(buffer, buffer.shape.dtype, 0, tuple(axes))

    @property
    def dims(self) -> Dims:
        return tuple(math.prod(size for size, _ in axis) for axis in self.axes)

    @property
    def distinct(self) -> int:
        """How many elements it has, not counting those that a broadcast repeats."""
        return math.prod(size for axis in self.axes for size, stride in axis if stride)

    def stride(self, axis: int) -> int:
        """From one element of `axis` to the next, in its lowest digit."""
        return self.axes[axis][-1][1] if self.axes[axis] else 0

    def is_even(self, axis: int, run: int | None = None) -> bool:
        """Whether that stride holds within each aligned `run` of elements, or along all of it."""
        digits = self.axes[axis]
        return len(digits) < 2 or (run is not None and digits[-1][0] % run == 0)

    def is_dense(self, axis: int, run: int | None = None) -> bool:
        """Whether those elements are neighbours, too."""
        return not self.axes[axis] or (self.stride(axis) == 1 and self.is_even(axis, run))

    def offset(self, position: Sequence[Index]) -> Index:
        """Where an element is in the buffer."""
        terms = [offset_on(axis, i) for axis, i in zip(self.axes, position, strict=True)]
        # The term that changes least goes first, so that partial sums leave the inner loops.
        return sum(sorted(terms, key=lambda x: x.depth if isinstance(x, Value) else -1), self.start)

    def transposed(self, order: Iterable[int]) -> View:
        return self._replace(axes=tuple(self.axes[axis] for axis in order))

    def reshaped(self, dims: Iterable[int]) -> View:
        digits, axes = list(merged(digit for axis in self.axes for digit in axis)), []
        for wanted in dims:
            axis = []
            while wanted > 1:
                size, stride = digits.pop(0)
                if max(size, wanted) % min(size, wanted):
                    raise IrregularError
                if size > wanted:
                    digits.insert(0, (size // wanted, stride))
                    size, stride = wanted, stride * (size // wanted)
                axis.append((size, stride))
                wanted //= size
            axes.append(tuple(axis))
        return self._replace(axes=tuple(axes))

    def broadcast(self, dims: Dims, axes: Sequence[int]) -> View:
        """As `broadcast_in_dim`."""
        own = dict(zip(axes, self.axes, strict=True))
        return self._replace(axes=tuple(own.get(i) or merged([(n, 0)]) for i, n in enumerate(dims)))

    def reversed(self, axes: Iterable[int]) -> View:
        start, changed = self.start, list(self.axes)
        for axis in axes:
            start += sum((size - 1) * stride for size, stride in changed[axis])
            changed[axis] = tuple((size, -stride) for size, stride in changed[axis])
        return self._replace(start=start, axes=tuple(changed))

    def sliced(self, starts: Dims, stops: Dims, strides: Dims) -> View:
        start, axes = self.start, []
        for axis, size, *steps in zip(self.axes, self.dims, starts, stops, strides, strict=True):
            kept = range(*steps)
            if 1 < len(kept) < size and len(axis) > 1:
                raise IrregularError
            start += int(offset_on(axis, kept[0]))  # type: ignore[arg-type]
            axes.append(
                axis if len(kept) == size else merged([(len(kept), axis[0][1] * kept.step)])
            )
        return self._replace(start=start, axes=tuple(axes))


def merged(digits: Iterable[tuple[int, int]]) -> Axis:
    """The same axis with the fewest digits."""
    result: list[tuple[int, int]] = []
    for size, stride in digits:
        if size > 1:
            is_joined = result and result[-1][1] == size * stride
            result.append((result.pop()[0] * size if is_joined else size, stride))
    return tuple(result)


def offset_on(axis: Axis, position: Index) -> Index:
    """How far the element at `position` is from the first."""
    total: Index = 0
    for place, (size, stride) in reversed(list(enumerate(axis))):
        if stride:
            total = total + (position % size if place else position) * stride
        if place:
            position = position // size
    return total
