"""Gives each routine for transforms only the arrays that it has an answer for."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from compute_api.ops.fourier import real_bins
from compute_api.shapes import Dims
from xla_backend.kernels.fourier import ifft
from xla_backend.versions import OLD_JAX


def keep_row_major(plain: Callable[..., Array], x: Array, **attributes: Any) -> Array:
    # Older versions let a solver's column-major layout spread to a transform, which then refuses.
    return _row_major(plain(_row_major(x), **attributes)) if OLD_JAX else plain(x, **attributes)


def _row_major(x: Array) -> Array:
    """`x`, by way of a vector, which has only one layout. It costs no copy."""
    flat: Array = lax.optimization_barrier(x.ravel())
    return flat.reshape(x.shape)


def drop_ignored_parts(plain: Callable[..., Array], x: Array, *, axes: Dims, size: int) -> Array:
    # cuFFT's result is undefined unless its input is the spectrum of real numbers.
    x = ifft(x, axes=axes[:-1]) if axes[:-1] else x
    is_real = lax.broadcast_in_dim(real_bins(size), x.shape, axes[-1:])
    return plain(lax.complex(x.real, jnp.where(is_real, 0, x.imag)), axes=axes[-1:], size=size)


CPU_GUARDS = dict.fromkeys(["fft", "ifft", "irfft", "rfft"], keep_row_major)
CUDA_GUARDS = {"irfft": drop_ignored_parts}
