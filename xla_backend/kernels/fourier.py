"""Fourier transforms."""

import jax.numpy as jnp
from jax import Array, lax

from compute_api import dtypes
from compute_api.shapes import Dims

# XLA transforms only the last axes of an array, and no more than this many at once.
_MAX_AXES = 3


def fft(x: Array, *, axes: Dims) -> Array:
    x = fft(x, axes=axes[:-_MAX_AXES]) if axes[:-_MAX_AXES] else x
    return _transform(x, lax.FftType.FFT, axes[-_MAX_AXES:])


def ifft(x: Array, *, axes: Dims) -> Array:
    x = ifft(x, axes=axes[:-_MAX_AXES]) if axes[:-_MAX_AXES] else x
    return _transform(x, lax.FftType.IFFT, axes[-_MAX_AXES:])


def rfft(x: Array, *, axes: Dims) -> Array:
    x = _transform(x.astype(dtypes.accumulator(x.dtype)), lax.FftType.RFFT, axes[-_MAX_AXES:])
    return fft(x, axes=axes[:-_MAX_AXES]) if axes[:-_MAX_AXES] else x


def irfft(x: Array, *, axes: Dims, size: int) -> Array:
    x = ifft(x, axes=axes[:-_MAX_AXES]) if axes[:-_MAX_AXES] else x
    return _transform(x, lax.FftType.IRFFT, axes[-_MAX_AXES:], size)


def _transform(x: Array, kind: lax.FftType, axes: Dims, size: int | None = None) -> Array:
    last = range(-len(axes), 0)
    sizes = (*(x.shape[axis] for axis in axes[:-1]), size or x.shape[axes[-1]])
    return jnp.moveaxis(lax.fft(jnp.moveaxis(x, axes, last), kind, sizes), last, axes)


KERNELS = {"fft": fft, "ifft": ifft, "irfft": irfft, "rfft": rfft}
