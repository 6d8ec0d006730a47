"""Effects."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental import io_callback

from compute_api import dtypes
from compute_api.dtypes import HostArray
from xla_backend.callbacks import reporting_failure


def outfeed(x: Array, *, callback: Callable[[HostArray], object]) -> tuple[()]:
    dtype, dims, sent = x.dtype, x.shape, _as_sent(x.ravel())
    sent_as = np.dtype(np.int8) if dtype in dtypes.INT4 else dtype

    def receive(array: Array) -> None:
        with reporting_failure():
            callback(np.asarray(array).view(sent_as).astype(dtype).reshape(dims))

    io_callback(receive, None, sent, ordered=True)
    return ()


def _as_sent(vector: Array) -> Array:
    """The same bytes, in a type that JAX hands to a callback as it is, even with x64 off."""
    if vector.dtype in dtypes.INT4:
        return vector.astype(np.int8)
    if vector.dtype == dtypes.complex128:
        vector = jnp.stack([vector.real, vector.imag], axis=1)
    if vector.dtype in (dtypes.int64, dtypes.uint64, dtypes.float64):
        return lax.bitcast_convert_type(vector, np.uint32).ravel()
    return vector


KERNELS = {"outfeed": outfeed}
