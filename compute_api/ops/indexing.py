"""Ops that read at positions given by an array."""

from __future__ import annotations

from collections.abc import Sequence

from compute_api import dtypes
from compute_api.checks import as_bool, as_ints, canonical_axes, canonical_axis
from compute_api.dtypes import ALL
from compute_api.errors import ShapeError
from compute_api.named_sizes import differ, surely
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive, sugar
from compute_api.shapes import Dims
from compute_api.value import Operand, Value


class IndexingOps(OpFamily):
    """Gathers."""

    @primitive(ALL, core=True)
    def gather(
        self,
        x: Operand,
        indices: Operand,
        *,
        offset_axes: Sequence[int],
        collapsed_axes: Sequence[int],
        indexed_axes: Sequence[int],
        slice_sizes: Sequence[int],
        operand_batch_axes: Sequence[int] = (),
        index_batch_axes: Sequence[int] = (),
        indices_are_sorted: bool = False,
    ) -> Value:
        """Cuts a slice of `slice_sizes` out of `x` for each start in `indices`.

        The last axis of `indices` holds one start, whose entries belong to `indexed_axes`; other
        axes start at 0. Starts are clamped so that the slice fits. `collapsed_axes` have slice size
        1 and are dropped. So are `operand_batch_axes`, where the start is the position along the
        matching one of `index_batch_axes`. The axes that remain of the slice go to `offset_axes`
        of the result, and the leading axes of `indices` fill the others. `indices` may have any
        integer dtype, and `indices_are_sorted` is a hint that cannot change the result.

        >>> rows = f.gather([[1, 2], [3, 4]], [[1], [9], [0]], offset_axes=[1], collapsed_axes=[0],
        ...                 indexed_axes=[0], slice_sizes=[1, 2])
        >>> ca.evaluate(rows).tolist()
        [[3, 4], [3, 4], [1, 2]]
        """
        x, indices = self.as_value(x), self._typed("indices", indices, dtypes.ANY_INTEGER)
        axes = index_axes(
            x, indices, collapsed_axes, indexed_axes, operand_batch_axes, index_batch_axes
        )
        dropped = axes["collapsed_axes"] + axes["operand_batch_axes"]
        sizes = as_ints("slice_sizes", slice_sizes, length=x.rank, least=0)
        for axis, size in enumerate(sizes):
            if axis in dropped and differ(size, 1):
                raise ShapeError(f"the slice has size {size} on dropped axis {axis}; expected 1")
            if surely(size > x.dims[axis]) and axis not in axes["operand_batch_axes"]:
                raise ShapeError(
                    f"the slice has size {size} on axis {axis}; expected at most {x.dims[axis]}"
                )
        kept = [size for axis, size in enumerate(sizes) if axis not in dropped]
        rank = indices.rank - 1 + len(kept)
        offsets = as_offset_axes(offset_axes, len(kept), rank)
        leading, window = iter(indices.dims), iter(kept)
        dims = [next(window if axis in offsets else leading) for axis in range(rank)]
        return self._emit(
            "gather",
            x.shape.with_dims(dims),
            x,
            indices,
            offset_axes=offsets,
            slice_sizes=sizes,
            indices_are_sorted=as_bool("indices_are_sorted", indices_are_sorted),
            **axes,
        )

    @sugar(ALL, sample=lambda f, x: f.take(x, [1]))
    def take(self, x: Operand, indices: Operand, *, axis: int = 0) -> Value:
        """Picks entries along `axis`. A negative index counts from the end; then all are clamped.

        >>> ca.evaluate(f.take([10, 20, 30], [-1, 0, 7]))
        array([30, 10, 30], dtype=int32)
        """
        f = self._function
        x, indices = self.as_value(x), self._typed("indices", indices, dtypes.ANY_INTEGER)
        axis = canonical_axis(axis, x.rank)
        size = x.dims[axis]
        if size == 0:
            if differ(indices.shape.size, 0):
                raise ShapeError(f"axis {axis} is empty; expected an entry to take")
            return f.reshape(x, dims=(*x.dims[:axis], *indices.dims, *x.dims[axis + 1 :]))
        if dtypes.lowest(indices.dtype) and not self._shapes_only:
            if dtypes.highest(indices.dtype) < max(size, 8):
                indices = f.convert(indices, dtype="int32" if size < 2**31 else "int64")
            indices = f.where(indices < 0, indices + size, indices)
        return self.gather(
            x,
            f.expand_dims(indices, axes=-1),
            offset_axes=[*range(axis), *range(axis + indices.rank, x.rank - 1 + indices.rank)],
            collapsed_axes=[axis],
            indexed_axes=[axis],
            slice_sizes=[*x.dims[:axis], 1, *x.dims[axis + 1 :]],
        )


def index_axes(
    x: Value,
    indices: Value,
    collapsed_axes: Sequence[int],
    indexed_axes: Sequence[int],
    operand_batch_axes: Sequence[int],
    index_batch_axes: Sequence[int],
) -> dict[str, Dims]:
    """The attributes that say where each window of a gather or scatter lies, checked."""
    if not indices.rank:
        raise ShapeError("indices is a scalar; expected a last axis that holds the starts")
    indexed = canonical_axes(indexed_axes, x.rank, "indexed_axes")
    collapsed = canonical_axes(collapsed_axes, x.rank, "collapsed_axes")
    batch = canonical_axes(operand_batch_axes, x.rank, "operand_batch_axes")
    index_batch = canonical_axes(index_batch_axes, indices.rank, "index_batch_axes")
    if differ(len(indexed), indices.dims[-1]):
        raise ShapeError(
            f"each start has {indices.dims[-1]} entries; "
            f"expected {len(indexed)}, one for each of indexed_axes"
        )
    if set(batch) & {*indexed, *collapsed}:
        raise ShapeError(f"operand_batch_axes {batch} must be neither indexed nor collapsed")
    if indices.rank - 1 in index_batch:
        raise ShapeError("index_batch_axes names the last axis, which holds the starts")
    batch_sizes = [x.dims[a] for a in batch], [indices.dims[a] for a in index_batch]
    if differ(*batch_sizes):
        raise ShapeError("batch axes have sizes {} and {}; expected equal".format(*batch_sizes))
    return {
        "collapsed_axes": tuple(sorted(collapsed)),
        "indexed_axes": indexed,
        "operand_batch_axes": tuple(sorted(batch)),
        "index_batch_axes": tuple(a for _, a in sorted(zip(batch, index_batch, strict=True))),
    }


def as_offset_axes(offset_axes: Sequence[int], count: int, rank: int) -> Dims:
    """Where the `count` axes of a window lie in an array of windows that has `rank` axes."""
    offsets = canonical_axes(as_ints("offset_axes", offset_axes, length=count), rank, "offset_axes")
    if list(offsets) != sorted(offsets):
        raise ShapeError(f"offset_axes is {offsets}; expected increasing axes")
    return offsets
