"""Rounding to whole numbers."""

import functools

from jax import lax

KERNELS = {
    "ceil": lax.ceil,
    "floor": lax.floor,
    "round": functools.partial(lax.round, rounding_method=lax.RoundingMethod.AWAY_FROM_ZERO),
    "round_even": functools.partial(lax.round, rounding_method=lax.RoundingMethod.TO_NEAREST_EVEN),
}
