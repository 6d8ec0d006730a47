"""Comparisons and choices."""

import numpy as np

from compute_api.dtypes import HostArray
from reference_backend.kernels.binary import maximum, minimum


def clamp(x: HostArray, low: HostArray, high: HostArray) -> HostArray:
    return minimum(maximum(x, low), high)


KERNELS = {
    "clamp": clamp,
    "equal": np.equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
    "less": np.less,
    "less_equal": np.less_equal,
    "not_equal": np.not_equal,
    "where": np.where,
}
