"""Guards for slices. Starts are clamped before XLA sees them, for the reasons in `indexing.py`."""

from collections.abc import Callable, Sequence

from jax import Array, lax

from compute_api.shapes import Dims
from xla_backend.guards.indexing import clipped
from xla_backend.guards.movement import move_bits


def clamp_slice(plain: Callable[..., Array], x: Array, *starts: Array, sizes: Dims) -> Array:
    return plain(x, *_clamped(starts, sizes, x), sizes=sizes)


def clamp_update(plain: Callable[..., Array], x: Array, update: Array, *starts: Array) -> Array:
    return plain(x, update, *_clamped(starts, update.shape, x))


def _clamped(starts: Sequence[Array], sizes: Dims, x: Array) -> list[Array]:
    return [clipped(start, 0, x.shape[axis] - sizes[axis], x) for axis, start in enumerate(starts)]


def skip_empty(plain: Callable[..., Array], x: Array, **box: Dims) -> Array:
    # XLA fails to compile an empty slice of a concatenation.
    result = plain(x, **box)
    return result if result.size else lax.full(result.shape, 0, result.dtype)


GUARDS = {"dynamic_slice": clamp_slice, "dynamic_update_slice": clamp_update, "slice": skip_empty}
CPU_GUARDS = dict.fromkeys(["dynamic_slice", "dynamic_update_slice", "slice"], move_bits)
