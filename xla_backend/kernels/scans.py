"""Running totals."""

from collections.abc import Callable
from typing import Any

import numpy as np
from jax import Array, lax

import compute_api as ca
from compute_api.dtypes import REAL
from xla_backend.precision import widened


def _scan(combine: Callable[..., Array], identity: Callable[[Any], Any]) -> Callable[..., Array]:
    """A window that reaches back to the start, which XLA rewrites to take linear time.

    `lax.cumsum` lowers to the same, but inside a call, where a profile loses its source line.
    """

    def kernel(x: Array, *, axis: int, reverse: bool) -> Array:
        if not x.size:
            return x
        window, padding = [1] * x.ndim, [(0, 0)] * x.ndim
        window[axis] = size = x.shape[axis]
        padding[axis] = (0, size - 1) if reverse else (size - 1, 0)
        start = np.array(identity(x.dtype), x.dtype)
        result: Array = lax.reduce_window(x, start, combine, window, [1] * x.ndim, padding)
        return result

    # Extremes are widened too: in `bfloat16` XLA compares subnormals as zeros, yet returns them.
    return widened(kernel)


KERNELS = {
    "cummax": ca.Kernel(_scan(lax.max, ca.lowest), dtypes=REAL),
    "cummin": ca.Kernel(_scan(lax.min, ca.highest), dtypes=REAL),
    "cumprod": _scan(lax.mul, lambda dtype: 1),
    "cumsum": _scan(lax.add, lambda dtype: 0),
}
