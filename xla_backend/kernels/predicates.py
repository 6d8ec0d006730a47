"""Tests for infinities and NaNs. XLA has only this one; the others are comparisons there too."""

from jax import lax

import compute_api as ca
from compute_api import dtypes

KERNELS = {"is_finite": ca.Kernel(lax.is_finite, dtypes=dtypes.FLOAT)}
