"""Gives cuFFT only the spectra that it has an answer for."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from compute_api.ops.fourier import real_bins
from compute_api.shapes import Dims
from xla_backend.kernels.fourier import ifft


def drop_ignored_parts(plain: Callable[..., Array], x: Array, *, axes: Dims, size: int) -> Array:
    # cuFFT's result is undefined unless its input is the spectrum of real numbers.
    x = ifft(x, axes=axes[:-1]) if axes[:-1] else x
    is_real = lax.broadcast_in_dim(real_bins(size), x.shape, axes[-1:])
    return plain(lax.complex(x.real, jnp.where(is_real, 0, x.imag)), axes=axes[-1:], size=size)


CUDA_GUARDS = {"irfft": drop_ignored_parts}
