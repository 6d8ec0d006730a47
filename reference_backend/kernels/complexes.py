"""The parts of complex numbers."""

import numpy as np

from compute_api.dtypes import HostArray


def join(real: HostArray, imag: HostArray) -> HostArray:
    # `real + 1j * imag` would make a NaN of `0 * inf`, and lose the signs of zeros.
    result = np.empty(real.shape, np.result_type(real, np.complex64))
    result.real, result.imag = real, imag
    return result


KERNELS = {
    "complex": join,
    "conj": np.conj,
    "imag": np.imag,
    "real": np.real,
}
