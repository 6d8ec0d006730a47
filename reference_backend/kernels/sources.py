"""Constants and counting arrays."""

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from reference_backend.precision import narrow


def constant(*, value: HostArray) -> HostArray:
    return value


def iota(*, shape: ca.Shape, axis: int) -> HostArray:
    if not shape.size:  # The axis itself may still be too long to count along.
        return np.empty(shape.dims, shape.dtype)
    exact = np.int64 if shape.dtype in ca.dtypes.INTEGER else np.float64
    counts = narrow(np.arange(shape[axis], dtype=exact), shape.dtype)
    return np.broadcast_to(counts.reshape(-1, *[1] * (shape.rank - axis - 1)), shape.dims)


KERNELS = {"constant": constant, "iota": iota}
