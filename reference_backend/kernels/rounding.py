"""Rounding to whole numbers."""

import numpy as np

from compute_api.dtypes import HostArray
from reference_backend.precision import widened


def round_away(x: HostArray) -> HostArray:
    fraction, whole = np.modf(x)
    return np.where(np.abs(fraction) >= 0.5, whole + np.sign(x), whole)


KERNELS = {
    "ceil": widened(np.ceil),
    "floor": widened(np.floor),
    "round": widened(round_away),
    "round_even": widened(np.rint),
}
