"""Computing in a wider type, and rounding once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from compute_api import dtypes, host
from compute_api.dtypes import DType, HostArray


def wide(x: HostArray) -> HostArray:
    """Floats as `float64` and complex numbers as `complex128`. Other arrays stay as they are."""
    if x.dtype in dtypes.ANY_FLOAT:
        return x.astype(np.float64, copy=False)
    return x.astype(np.complex128, copy=False) if x.dtype in dtypes.COMPLEX else x


def narrow(x: Any, dtype: DType) -> HostArray:
    """`x` rounded once to `dtype`, or wrapped if that is an integer dtype."""
    if dtype in dtypes.ANY_FLOAT:
        return host.round_to(np.asarray(x), dtype)
    return np.asarray(x).astype(dtype, copy=False)


def widened(function: Callable[..., Any]) -> Callable[..., HostArray]:
    """A kernel that runs `function` on wide operands, and rounds to the first one's dtype."""

    def kernel(*operands: HostArray, **attributes: Any) -> HostArray:
        return narrow(function(*map(wide, operands), **attributes), operands[0].dtype)

    return kernel
