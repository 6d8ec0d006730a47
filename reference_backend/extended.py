"""Elementary functions in a type that is wider than their operand's, even if that is `float64`."""

from collections.abc import Callable

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.precision import narrow, wide


def extend(x: HostArray) -> HostArray:
    """`x` in C's `long double` if it has 64-bit floats, and otherwise as `wide` gives it.

    Some platforms have no such type. Formulas must still be sound there, if a few ULPs worse.
    """
    if dtypes.real_part(x.dtype) == dtypes.float64:
        return x.astype(np.promote_types(x.dtype, np.longdouble))
    return wide(x)


def extended(function: Callable[..., HostArray]) -> Callable[..., HostArray]:
    """A kernel that runs `function` on its extended operands, and rounds the result once."""
    return lambda *operands: narrow(function(*map(extend, operands)), operands[0].dtype)
