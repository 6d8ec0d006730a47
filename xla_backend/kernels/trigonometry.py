"""Circular functions and their inverses.

The composites leave complex operands to their default bodies: XLA's inverses ignore the sign of a
zero on a branch cut, and its `tan` cancels near the poles.
"""

from jax import lax

from compute_api import Kernel, dtypes

KERNELS = {
    "acos": Kernel(lax.acos, dtypes=dtypes.FLOAT),
    "asin": Kernel(lax.asin, dtypes=dtypes.FLOAT),
    "atan": Kernel(lax.atan, dtypes=dtypes.FLOAT),
    "cos": lax.cos,
    "sin": lax.sin,
    "tan": Kernel(lax.tan, dtypes=dtypes.FLOAT),
}
