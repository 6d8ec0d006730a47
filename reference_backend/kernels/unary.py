"""Signs, rounding, exponentials and roots."""

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.precision import narrow, wide, widened


def absolute(x: HostArray) -> HostArray:
    if x.dtype in dtypes.COMPLEX:
        return narrow(np.abs(wide(x)), dtypes.real_part(x.dtype))
    return np.asarray(np.abs(x))


def rsqrt(x: HostArray) -> HostArray:
    return 1 / np.sqrt(x)


def logistic(x: HostArray) -> HostArray:
    return np.asarray(1 / (1 + np.exp(-x)))


KERNELS = {
    "abs": absolute,
    "exp": widened(np.exp),
    "expm1": widened(np.expm1),
    "floor": widened(np.floor),
    "log": widened(np.log),
    "log1p": widened(np.log1p),
    "logistic": widened(logistic),
    "neg": np.negative,
    "rsqrt": widened(rsqrt),
    "sqrt": widened(np.sqrt),
}
