"""Guards for scatters. None passes over the whole of a large operand to make a few updates."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.scattering import window_sizes
from compute_api.shapes import Dims
from xla_backend.guards.indexing import clipped
from xla_backend.guards.movement import move_bits
from xla_backend.guards.ordering import RegionOnBits
from xla_backend.kernels.indexing import gather

# To find the windows that coincide costs about as much as to widen this many elements for each.
_ELEMENTS_PER_SORTED_WINDOW = 256


def guard_scatter(
    plain: Callable[..., Array],
    x: Array,
    indices: Array,
    updates: Array,
    *,
    mode: str | ca.BoundRegion,
    **axes: Any,
) -> Array:
    if not axes["indexed_axes"]:
        # Given starts with no entries, XLA loses updates or fails to compile. So index a new axis.
        axes |= {"collapsed_axes": (*axes["collapsed_axes"], x.ndim), "indexed_axes": (x.ndim,)}
        zeros = jnp.zeros((*indices.shape[:-1], 1), np.int32)
        return guard_scatter(plain, x[..., None], zeros, updates, mode=mode, **axes)[..., 0]
    dropped = axes["collapsed_axes"] + axes["operand_batch_axes"]
    sizes = window_sizes(updates.shape, axes["offset_axes"], dropped)
    # A start that is out of bounds stays so, but only just: see `indexing.py`.
    beyond = [x.shape[axis] - sizes[axis] + 1 for axis in axes["indexed_axes"]]
    indices = clipped(indices, -1, beyond, x)
    scatter = functools.partial(plain, **axes)
    if not isinstance(mode, str):
        return move_bits(scatter, x, indices, updates, mode=RegionOnBits(mode))
    if mode == "set":
        return move_bits(scatter, x, indices, updates, mode=mode)
    if dtypes.accumulator(x.dtype) == x.dtype:
        # XLA turns `scatter(x, ...) + y` into `scatter(x + y, ...)`, which regroups the sum.
        hidden: Array = lax.optimization_barrier(scatter(x, indices, updates, mode=mode))
        return hidden
    # XLA would round a 16-bit float after every update, so that a count stops at 256 or 2,048.
    if not _are_few_and_aligned(x, indices, sizes, axes["indexed_axes"]):
        wide = scatter(x.astype(np.float32), indices, updates.astype(np.float32), mode=mode)
        return _rounded(wide, x)
    current = move_bits(gather, x, indices, slice_sizes=sizes, **axes)
    totals = _window_totals(current, updates, _window_names(indices, beyond, axes), mode, axes)
    return move_bits(scatter, x, indices, totals, mode="set")


def _rounded(wide: Array, old: Array) -> Array:
    """`wide` in the dtype of `old`, whose NaNs would stay NaNs and so may keep their bits."""
    return move_bits(lax.select, jnp.isnan(old), old, wide.astype(old.dtype))


def _are_few_and_aligned(x: Array, indices: Array, sizes: Dims, indexed_axes: Dims) -> bool:
    """Whether the windows cover little of `x`, and any two either coincide or lie apart."""
    count = math.prod(indices.shape[:-1])
    few = count * (_ELEMENTS_PER_SORTED_WINDOW + 2 * math.prod(sizes)) <= x.size
    return few and (count == 1 or all(sizes[a] in (1, x.shape[a]) for a in indexed_axes))


def _window_names(indices: Array, beyond: list[int], axes: dict[str, Any]) -> Array:
    """For each window, a number that it shares with just those that have its start, or -1."""
    leading = indices.shape[:-1]
    names = jnp.zeros(leading, indices.dtype)
    for entry, count in enumerate(beyond):
        names = names * count + indices[..., entry]
    for axis in axes["index_batch_axes"]:
        names = names * leading[axis] + lax.broadcasted_iota(names.dtype, leading, axis)
    inside = jnp.all((indices >= 0) & (indices < np.array(beyond, np.int64)), axis=-1)
    return jnp.where(inside, names, -1).ravel()


def _window_totals(
    current: Array, updates: Array, names: Array, mode: str, axes: dict[str, Any]
) -> Array:
    """Each of the `current` windows, combined in `float32` with all the updates of its name."""
    window = range(updates.ndim - len(axes["offset_axes"]), updates.ndim)
    old, new = (jnp.moveaxis(a, axes["offset_axes"], window) for a in (current, updates))
    rows, changes = (a.reshape(len(names), -1).astype(np.float32) for a in (old, new))
    order = jnp.argsort(names)
    leaders = order[jnp.searchsorted(names[order], names)]
    combine = getattr(rows.at[leaders], "multiply" if mode == "mul" else mode)
    totals = combine(changes)[leaders].reshape(old.shape)
    return _rounded(jnp.moveaxis(totals, window, axes["offset_axes"]), current)


GUARDS = {"scatter": guard_scatter}
