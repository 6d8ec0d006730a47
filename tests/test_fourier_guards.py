"""The guard for cuFFT, around a kernel that refuses what cuFFT leaves undefined."""

import jax.numpy as jnp
import numpy as np
import pytest

from conformance_tests.inputs import random
from xla_backend.guards.fourier import drop_ignored_parts


def strict_irfft(x, *, axes, size):
    (axis,) = axes
    result = np.fft.irfft(x, size, axis)
    np.testing.assert_allclose(np.fft.rfft(result, axis=axis), x, atol=1e-5)
    return result


@pytest.mark.parametrize("size", [6, 7])
@pytest.mark.parametrize("axes", [(1,), (2, 1)])
def test_cufft_gets_only_spectra_of_real_numbers(axes, size):
    x = random("complex64", (2, 4, 3))
    actual = drop_ignored_parts(strict_irfft, jnp.asarray(x), axes=axes, size=size)
    np.testing.assert_allclose(actual, np.fft.irfftn(x, (3, size)[-len(axes) :], axes), atol=1e-5)
