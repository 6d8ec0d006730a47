"""Keeps the error function within its range."""

from jax import Array, lax

from compute_api import dtypes
from xla_backend.guards.elementary import Unary


def bounded_erf(plain: Unary, x: Array) -> Array:
    # XLA's rational function for `float32` passes 1 just before it saturates.
    if x.dtype != dtypes.float32:
        return plain(x)
    return lax.clamp(x.dtype.type(-1), plain(x), x.dtype.type(1))


GUARDS = {"erf": bounded_erf}
