"""Running totals."""

from jax import lax

import compute_api as ca
from compute_api.dtypes import REAL
from xla_backend.precision import widened

KERNELS = {
    "cummax": ca.Kernel(lax.cummax, dtypes=REAL),
    "cummin": ca.Kernel(lax.cummin, dtypes=REAL),
    "cumprod": widened(lax.cumprod),
    "cumsum": widened(lax.cumsum),
}
