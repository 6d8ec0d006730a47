"""Keeps narrow signed integers out of `and` and `or`."""

from collections.abc import Callable

from jax import Array, lax

from compute_api import dtypes
from xla_backend.versions import OLD_JAX


def as_unsigned(plain: Callable[..., Array], x: Array, y: Array) -> Array:
    # Older versions segfault while compiling either op on an `int8` or `int16` iota.
    if x.dtype not in (dtypes.int8, dtypes.int16):
        return plain(x, y)
    unsigned = [lax.bitcast_convert_type(z, dtypes.unsigned_like(z.dtype)) for z in (x, y)]
    return lax.bitcast_convert_type(plain(*unsigned), x.dtype)


CPU_GUARDS = dict.fromkeys(["bitwise_and", "bitwise_or"], as_unsigned) if OLD_JAX else {}
