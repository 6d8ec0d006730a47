"""Gathers."""

from jax import Array, lax

from compute_api.shapes import Dims


def gather(
    x: Array,
    indices: Array,
    *,
    offset_axes: Dims,
    collapsed_axes: Dims,
    indexed_axes: Dims,
    slice_sizes: Dims,
    operand_batch_axes: Dims,
    index_batch_axes: Dims,
    indices_are_sorted: bool,
) -> Array:
    numbers = lax.GatherDimensionNumbers(
        offset_axes, collapsed_axes, indexed_axes, operand_batch_axes, index_batch_axes
    )
    return lax.gather(x, indices, numbers, slice_sizes, mode="promise_in_bounds")


KERNELS = {"gather": gather}
