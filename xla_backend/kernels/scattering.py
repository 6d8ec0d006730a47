"""Scatters."""

import functools

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import primitives

import compute_api as ca
from compute_api.ops.scattering import window_sizes
from compute_api.shapes import Dims
from xla_backend.embedded_regions import stands_alone

_NAMED = {
    "set": lax.scatter,
    "add": lax.scatter_add,
    "mul": lax.scatter_mul,
    "min": lax.scatter_min,
    "max": lax.scatter_max,
}


def scatter(
    x: Array,
    indices: Array,
    updates: Array,
    *,
    offset_axes: Dims,
    collapsed_axes: Dims,
    indexed_axes: Dims,
    operand_batch_axes: Dims,
    index_batch_axes: Dims,
    mode: str | ca.BoundRegion,
    indices_are_sorted: bool,
) -> Array:
    numbers = lax.ScatterDimensionNumbers(
        offset_axes, collapsed_axes, indexed_axes, operand_batch_axes, index_batch_axes
    )
    if isinstance(mode, str):
        return _NAMED[mode](x, indices, updates, numbers, mode="drop")
    if not stands_alone(mode):
        return _one_by_one(x, indices, updates, numbers, mode)
    # `lax` has no scatter with a function of two values, but its primitive takes one. That has
    # other parameters in each release, so they are read off a traced call.
    setting = functools.partial(lax.scatter, dimension_numbers=numbers, mode="drop")
    parameters = jax.make_jaxpr(setting)(x, indices, updates).eqns[-1].params
    scalar = jax.ShapeDtypeStruct((), x.dtype)
    combine = jax.make_jaxpr(lambda current, update: mode(current, update))(scalar, scalar)
    parameters = {**parameters, "update_jaxpr": combine.jaxpr}
    result: Array = primitives.scatter_p.bind(x, indices, updates, **parameters)
    return result


def _one_by_one(
    x: Array,
    indices: Array,
    updates: Array,
    numbers: lax.ScatterDimensionNumbers,
    combine: ca.BoundRegion,
) -> Array:
    """A loop over the elements of `updates`. A gather of positions says where each one goes."""
    dropped = (*numbers.inserted_window_dims, *numbers.operand_batching_dims)
    sizes = window_sizes(updates.shape, tuple(numbers.update_window_dims), dropped)
    positions = jnp.arange(x.size).reshape(x.shape)
    mirror = lax.GatherDimensionNumbers(*map(tuple, numbers))
    targets = lax.gather(positions, indices, mirror, sizes, mode="fill", fill_value=x.size)

    def apply(flat: Array, pair: tuple[Array, Array]) -> tuple[Array, None]:
        target, update = pair
        (combined,) = combine(flat.at[target].get(mode="clip"), update)
        return flat.at[target].set(combined, mode="drop"), None

    return lax.scan(apply, x.ravel(), (targets.ravel(), updates.ravel()))[0].reshape(x.shape)


KERNELS = {"scatter": scatter}
