"""Collectives, inside a `shard_map`. A node that a kernel declines takes its default body.

That is how all reductions but sums are done: XLA's own lose NaNs and the signs of zeros.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

import compute_api as ca
from compute_api import dtypes
from xla_backend.precision import widened

AXIS = "replica"


def all_reduce(x: Array, *, reduction: str, replicas: int) -> Array:
    total: Array = lax.psum(x, AXIS)
    return total / replicas if reduction == "mean" else total


def all_gather(x: Array, *, replicas: int, axis: int) -> Array:
    if not x.size:
        return jnp.concatenate([x] * replicas, axis)
    gathered: Array = lax.all_gather(x, AXIS, axis=axis, tiled=True)
    return gathered


def reduce_scatter(x: Array, *, replicas: int, axis: int, reduction: str) -> Array:
    total: Array = lax.psum_scatter(x, AXIS, scatter_dimension=axis, tiled=True)
    return total / replicas if reduction == "mean" else total


def all_to_all(x: Array, *, replicas: int, split_axis: int, concat_axis: int) -> Array:
    received: Array = lax.all_to_all(x, AXIS, split_axis, concat_axis, tiled=True)
    return received


def collective_permute(x: Array, *, pairs: Sequence[Sequence[int]], replicas: int) -> Array:
    received: Array = lax.ppermute(x, AXIS, pairs) if pairs else jnp.zeros_like(x)
    return received


def collective_broadcast(x: Array, *, source: int, replicas: int) -> Array:
    # A CPU has no such op. A sum of integers, of which all but one are zero, keeps every bit.
    bits = lax.bitcast_convert_type(x, dtypes.unsigned_like(x.dtype))
    total = lax.psum(jnp.where(lax.axis_index(AXIS) == source, bits, 0), AXIS)
    return lax.bitcast_convert_type(total, x.dtype)


def axis_index(*, replicas: int) -> Array:
    return lax.axis_index(AXIS)


def _among_several(*operands: ca.Shape, replicas: int = 1, **attributes: Any) -> bool:
    return replicas > 1


def _sends_data(x: ca.Shape, **attributes: Any) -> bool:
    return x.size > 0 and _among_several(**attributes)


def _summing(kernel: Callable[..., Array]) -> ca.Kernel:
    def accepts(x: ca.Shape, *, reduction: str, **attributes: Any) -> bool:
        return reduction in ("sum", "mean") and _sends_data(x, **attributes)

    return ca.Kernel(widened(kernel), accepts=accepts)


KERNELS = {
    "all_gather": ca.Kernel(all_gather, accepts=_among_several),
    "all_reduce": _summing(all_reduce),
    "all_to_all": ca.Kernel(all_to_all, accepts=_sends_data),
    "axis_index": ca.Kernel(axis_index, accepts=_among_several),
    "collective_broadcast": ca.Kernel(
        collective_broadcast, dtypes=dtypes.REAL, accepts=_sends_data
    ),
    "collective_permute": ca.Kernel(collective_permute, accepts=_sends_data),
    "reduce_scatter": _summing(reduce_scatter),
}
