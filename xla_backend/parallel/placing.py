"""Puts arrays on the devices where a compiled program expects them."""

from collections.abc import Sequence
from typing import Any

import jax
from jax.sharding import Sharding

from xla_backend.calling import Run
from xla_backend.settings import transfer_settings


def placed(x: Any, sharding: Sharding) -> jax.Array:
    """A host or device array, with `sharding`. Every process must have the whole of it."""
    if isinstance(x, jax.Array) and x.sharding.is_equivalent_to(sharding, x.ndim):
        return x
    with transfer_settings():
        if sharding.is_fully_addressable:
            moved: jax.Array = jax.device_put(x, sharding)
            return moved
        whole = jax.device_get(x)
        return jax.make_array_from_callback(x.shape, sharding, lambda part: whole[part], x.dtype)


def placing(run: Run, shardings: Sequence[Sharding]) -> Run:
    """`run`, for arguments that may lie anywhere."""
    return lambda *arrays: run(*map(placed, arrays, shardings))


def shards_of(x: jax.Array, devices: Sequence[Any]) -> list[jax.Array]:
    """What each of `devices` holds of `x`, without a copy."""
    held = {shard.device: shard.data for shard in x.addressable_shards}
    return [held[device] for device in devices]
