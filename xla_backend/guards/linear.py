"""Keeps products in the forms that XLA can run."""

from collections.abc import Callable
from typing import Any

from jax import Array, lax

from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.versions import OLD_JAX


def pin_left_operand(
    plain: Callable[..., Array],
    x: Array,
    y: Array,
    *,
    contracting_axes: tuple[Dims, Dims],
    batch_axes: tuple[Dims, Dims],
    **attributes: Any,
) -> Array:
    # Older versions leave a `bfloat16` product to YNN, and then fold a transpose into its left
    # operand. YNN declines that, and nothing else can run it.
    if OLD_JAX and x.dtype == dtypes.bfloat16:
        batch, summed = batch_axes[0], contracting_axes[0]
        free = [axis for axis in range(x.ndim) if axis not in (*batch, *summed)]
        x = lax.optimization_barrier(x.transpose(*batch, *free, *summed))
        batch_axes = tuple(range(len(batch))), batch_axes[1]
        contracting_axes = tuple(range(x.ndim - len(summed), x.ndim)), contracting_axes[1]
    return plain(x, y, contracting_axes=contracting_axes, batch_axes=batch_axes, **attributes)


CPU_GUARDS = {"dot_general": pin_left_operand}
