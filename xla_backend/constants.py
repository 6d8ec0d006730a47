"""One copy of each large constant on a device, however many executables have it.

A program with named axes has an executable for each size, and all have the same constants.
"""

import weakref
from collections.abc import Callable, Hashable

import jax

from compute_api import host
from compute_api.dtypes import HostArray

# Each copy lives for as long as an executable holds it.
_copies: dict[Hashable, tuple[weakref.ref[HostArray], weakref.ref[jax.Array]]] = {}


def on_device(
    array: HostArray, place: Hashable, put: Callable[[HostArray], jax.Array]
) -> jax.Array:
    """`array`, which never changes, at a `place` that `put` takes arrays to."""
    key = id(array), place
    if (known := _copies.get(key)) and known[0]() is array and (copy := known[1]()) is not None:
        return copy
    copy = put(host.private_copy(array))
    _copies[key] = weakref.ref(array), weakref.ref(copy, lambda _: _copies.pop(key, None))
    return copy
