"""Fourier transforms."""

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.fourier import spectrum_dtype
from compute_api.shapes import Dims
from reference_backend.precision import narrow, wide, widened


def rfft(x: HostArray, *, axes: Dims) -> HostArray:
    return narrow(np.fft.rfftn(wide(x), axes=axes), spectrum_dtype(x.dtype))


def irfft(x: HostArray, *, axes: Dims, size: int) -> HostArray:
    sizes = [*(x.shape[axis] for axis in axes[:-1]), size]
    return narrow(np.fft.irfftn(wide(x), sizes, axes), dtypes.real_part(x.dtype))


KERNELS = {
    "fft": widened(np.fft.fftn),
    "ifft": widened(np.fft.ifftn),
    "irfft": irfft,
    "rfft": rfft,
}
