"""Sends narrow floats between devices as integers, so that every bit arrives.

XLA's CPU compiler sends them in a wider float. It does so even where it moves `bfloat16` as it is.
"""

from collections.abc import Callable
from typing import Any

from jax import Array, lax

from compute_api import dtypes
from xla_backend.guards.movement import WIDENED_BY_XLA, move_bits


def send_bits(plain: Callable[..., Array], x: Array, **attributes: Any) -> Array:
    if x.dtype != dtypes.bfloat16 or x.dtype in WIDENED_BY_XLA:
        return move_bits(plain, x, **attributes)
    bits = plain(lax.bitcast_convert_type(x, dtypes.uint16), **attributes)
    return lax.bitcast_convert_type(bits, x.dtype)


CPU_GUARDS = dict.fromkeys(
    ["all_gather", "all_to_all", "collective_broadcast", "collective_permute"], send_bits
)
