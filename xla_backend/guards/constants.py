"""Keeps constants out of XLA's sight."""

from collections.abc import Callable

from jax import Array, lax

from compute_api.dtypes import HostArray


def hide_constant(plain: Callable[..., Array], *, value: HostArray) -> Array:
    # XLA's constant folder is a second implementation of every op, with faults of its own: it
    # dies of SIGFPE on x / 0 and gets 4-bit bitcasts wrong. Its simplifier also regroups around
    # constants, so that (x + 1e8) - 1e8 is x.
    hidden: Array = lax.optimization_barrier(plain(value=value))
    return hidden


GUARDS = {"constant": hide_constant}
