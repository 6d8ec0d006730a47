"""Gathers and scatters."""

from typing import Any

from jax.extend.mlir.dialects import stablehlo

import compute_api as ca
from compute_api.ops.scalar_regions import index_dtype
from compute_api.ops.scattering import window_sizes
from compute_bridges.stablehlo.op import Code, Op, Rule, Values


def _starts_last(
    f: ca.Function, indices: ca.Value, axis: int, batch: list[int]
) -> tuple[ca.Value, list[int]]:
    """`indices` with its starts along the last axis, and where its `batch` axes then are."""
    if axis == indices.rank:
        return indices[..., None], batch
    order = [*range(axis), *range(axis + 1, indices.rank), axis]
    return f.transpose(indices, axes=order), [order.index(x) for x in batch]


def _gather(op: Op, x: ca.Value, indices: ca.Value, *sizes: ca.Value) -> ca.Value:
    given = stablehlo.GatherDimensionNumbers(op.attribute("dimension_numbers"))
    slice_sizes = op.known_ints(sizes[0]) if sizes else op.items("slice_sizes")
    if 0 in slice_sizes:  # On a dropped axis, since the result is not empty. Nothing is read.
        return op.f.full(0, shape=op.shape)
    indices, batch = _starts_last(
        op.f, indices, given.index_vector_dim, given.start_indices_batching_dims
    )
    return op.f.gather(
        x,
        indices,
        offset_axes=given.offset_dims,
        collapsed_axes=given.collapsed_slice_dims,
        indexed_axes=given.start_index_map,
        slice_sizes=slice_sizes,
        operand_batch_axes=given.operand_batching_dims,
        index_batch_axes=batch,
        indices_are_sorted=op.value("indices_are_sorted", False),
    )


def _index_select(op: Op, x: ca.Value, indices: ca.Value) -> ca.Value:
    axis, batch = op.value("dim") % x.rank, op.value("batch_dims")
    batch += indices.rank * (batch < 0)
    picked = range(axis, axis + indices.rank - batch)
    return op.f.gather(
        x,
        indices[..., None],
        offset_axes=[i for i in range(batch, op.shape.rank) if i not in picked],
        collapsed_axes=[axis],
        indexed_axes=[axis],
        slice_sizes=[1 if i < batch or i == axis else size for i, size in enumerate(x.dims)],
        operand_batch_axes=range(batch),
        index_batch_axes=range(batch),
    )


def _scatter(op: Op, *operands: ca.Value) -> Values:
    f, count = op.f, len(op.shapes)
    given = stablehlo.ScatterDimensionNumbers(op.attribute("scatter_dimension_numbers"))
    arrays, updates = (
        [f.convert(x, dtype=shape.dtype) for x, shape in zip(part, op.shapes, strict=True)]
        for part in (operands[:count], operands[-count:])
    )
    indices, batch = _starts_last(
        f, operands[count], given.index_vector_dim, given.scatter_indices_batching_dims
    )
    axes = {
        "offset_axes": given.update_window_dims,
        "collapsed_axes": given.inserted_window_dims,
        "indexed_axes": given.scattered_dims_to_operand_dims,
        "operand_batch_axes": given.input_batching_dims,
        "index_batch_axes": batch,
    }
    region = op.region()
    if count > 1:
        return _scatter_together(f, region, arrays, indices, updates, axes)
    hint = op.value("indices_are_sorted", False)
    return [
        f.scatter(
            arrays[0],
            indices,
            updates[0],
            mode=lambda f, a, b: region(f, a, b)[0],
            indices_are_sorted=hint,
            **axes,
        )
    ]


def _scatter_together(
    f: ca.Function,
    combine: Code,
    arrays: Values,
    indices: ca.Value,
    updates: Values,
    axes: dict[str, Any],
) -> Values:
    """Our scatter has one operand. With several, the elements go in one at a time."""
    shape, count = arrays[0].shape, updates[0].shape.size
    if not (shape.size and count):
        return arrays
    dropped = (*axes["collapsed_axes"], *axes["operand_batch_axes"])
    sizes = window_sizes(updates[0].dims, axes["offset_axes"], dropped)
    places = f.iota(shape=ca.Shape(index_dtype(shape.size), [shape.size]))
    places = f.gather(f.reshape(places, dims=shape.dims), indices, slice_sizes=sizes, **axes)
    starts = f.convert(indices, dtype="int64" if indices.dtype.itemsize > 2 else "int32")
    last = f.constant([shape[axis] - sizes[axis] for axis in axes["indexed_axes"]], starts.dtype)
    fits = f.reduce_and((starts >= 0) & (starts <= last), axes=-1)
    leading = [axis for axis in range(places.rank) if axis not in axes["offset_axes"]]
    fits = f.broadcast_in_dim(fits, dims=places.dims, axes=leading)
    places, fits, *updates = (f.reshape(x, dims=-1) for x in (places, fits, *updates))

    def step(f: ca.Function, i: ca.Value, *flat: ca.Value) -> Values:
        place = f.take(places, i)
        old = [f.take(x, place) for x in flat]
        new = combine(f, *old, *[f.take(x, i) for x in updates])
        kept = [f.where(f.take(fits, i), *pair)[None] for pair in zip(new, old, strict=True)]
        return i + 1, *[
            f.dynamic_update_slice(x, y, place) for x, y in zip(flat, kept, strict=True)
        ]

    flat = [f.reshape(x, dims=-1) for x in arrays]
    results = f.while_loop(
        lambda f, i, *_: i < count, step, f.constant(0, index_dtype(count)), *flat
    )
    return [f.reshape(x, dims=shape.dims) for x in results[1:]]


RULES: dict[str, Rule] = {
    "stablehlo.dynamic_gather": _gather,
    "stablehlo.gather": _gather,
    "stablehlo.scatter": _scatter,
    "stablehlo.torch_index_select": _index_select,
}
