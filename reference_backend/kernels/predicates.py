"""Tests for infinities and NaNs."""

import numpy as np

KERNELS = {
    "is_finite": np.isfinite,
    "is_inf": np.isinf,
    "is_nan": np.isnan,
    "is_neg_inf": np.isneginf,
    "is_pos_inf": np.isposinf,
}
