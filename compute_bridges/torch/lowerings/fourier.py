"""Fourier transforms."""

import math
from collections.abc import Sequence

import compute_api as ca
from compute_bridges.torch.lowerings.table import Call, lowers


def _scaled(x: ca.Value, dims: Sequence[int], axes: Sequence[int], power: float) -> ca.Value:
    """`x` over a power of the number of points. PyTorch's `normalization` is twice that power."""
    return x * math.prod(dims[axis] for axis in axes) ** -power if power else x


@lowers("_fft_c2c")
def _fft(
    call: Call, x: ca.Value, axes: Sequence[int], normalization: int, forward: bool
) -> ca.Value:
    if not axes:
        return x
    if forward:
        return _scaled(call.f.fft(x, axes=axes), x.dims, axes, normalization / 2)
    return _scaled(call.f.ifft(x, axes=axes), x.dims, axes, normalization / 2 - 1)


@lowers("_fft_r2c")
def _rfft(call: Call, x: ca.Value, axes: Sequence[int], normalization: int, half: bool) -> ca.Value:
    spectrum = call.f.rfft(x, axes=axes) if half else call.f.fft(call.cast(x), axes=axes)
    return _scaled(spectrum, x.dims, axes, normalization / 2)


@lowers("_fft_c2r")
def _irfft(call: Call, x: ca.Value, axes: Sequence[int], normalization: int, size: int) -> ca.Value:
    signal = call.f.irfft(x, axes=axes, size=size)
    return _scaled(signal, signal.dims, axes, normalization / 2 - 1)
