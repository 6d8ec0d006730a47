"""Arithmetic. IEEE 754 already rounds a real sum, product or quotient once."""

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.precision import widened


def mul(x: HostArray, y: HostArray) -> HostArray:
    return widened(np.multiply)(x, y) if x.dtype in dtypes.COMPLEX else x * y


def div(x: HostArray, y: HostArray) -> HostArray:
    if x.dtype not in dtypes.INTEGER:
        return widened(np.divide)(x, y)
    return np.where(y == 0, ~np.zeros_like(x), (x - np.fmod(x, y)) // y)


def rem(x: HostArray, y: HostArray) -> HostArray:
    return (
        np.where(y == 0, x, np.fmod(x, y)) if x.dtype in dtypes.INTEGER else widened(np.fmod)(x, y)
    )


def power(x: HostArray, y: HostArray) -> HostArray:
    if x.dtype not in dtypes.INTEGER:
        return widened(np.power)(x, y)
    # Under a negative power only 1 and -1 survive, and only the power's parity matters.
    return np.where((y < 0) & (np.abs(x) != 1), 0, np.power(x, np.where(y < 0, y & 1, y)))


def maximum(x: HostArray, y: HostArray) -> HostArray:
    if x.dtype not in dtypes.FLOAT:
        return np.asarray(np.maximum(x, y))
    return np.where((x > y) | np.isnan(x) | ((x == y) & np.signbit(y)), x, y)


def minimum(x: HostArray, y: HostArray) -> HostArray:
    return -maximum(-x, -y) if x.dtype in dtypes.FLOAT else np.minimum(x, y)


KERNELS = {
    "add": np.add,
    "div": div,
    "maximum": maximum,
    "minimum": minimum,
    "mul": mul,
    "pow": power,
    "rem": rem,
    "sub": np.subtract,
}
