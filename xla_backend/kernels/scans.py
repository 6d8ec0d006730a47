"""Running totals."""

from jax import lax

import compute_api as ca
from compute_api.dtypes import REAL
from xla_backend.precision import widened

# Extremes are widened too: in `bfloat16` XLA compares subnormals as zeros, yet returns them.
KERNELS = {
    "cummax": ca.Kernel(widened(lax.cummax), dtypes=REAL),
    "cummin": ca.Kernel(widened(lax.cummin), dtypes=REAL),
    "cumprod": widened(lax.cumprod),
    "cumsum": widened(lax.cumsum),
}
