"""Ops that put arrays side by side. They keep every bit of every element."""

from __future__ import annotations

from collections.abc import Sequence

from compute_api.checks import as_ints, as_tuple, canonical_axis
from compute_api.dtypes import ALL
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import differ, larger, surely
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive
from compute_api.shapes import Dims
from compute_api.value import Operand, Value, spread


class JoiningOps(OpFamily):
    """Concatenation and padding."""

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
        others = first.shape.without_axes([axis]).dims
        for part in rest:
            if part.rank != first.rank or differ(part.shape.without_axes([axis]).dims, others):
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
            dims.append(low + high + size + interior * larger(size - 1, 0))
            if surely(dims[-1] < 0):
                raise ShapeError(
                    f"padding {triples[axis]} leaves axis {axis} with size {dims[-1]}; "
                    "expected at least 0"
                )
        shape = x.shape.with_dims(dims)
        if self._shapes_only:
            return self._emit("pad", shape, x, fill)
        cuts = [_cut(size, *triple) for size, triple in zip(x.dims, triples, strict=True)]
        if any(start >= stop for start, stop, _ in cuts):
            return self._expand(fill, shape.dims)
        x = self._function.slice(x, starts=[c[0] for c in cuts], stops=[c[1] for c in cuts])
        return self._emit("pad", shape, x, fill, padding=tuple(cut[2] for cut in cuts))


def _padding_triples(padding: Sequence[Sequence[int]], rank: int) -> list[Dims]:
    entries = [as_ints("an entry of padding", entry) for entry in as_tuple("padding", padding)]
    if len(entries) > rank:
        raise ShapeError(f"padding has {len(entries)} entries; expected at most {rank}")
    for entry in entries:
        if len(entry) not in (2, 3) or surely(min(entry[2:], default=0) < 0):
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
