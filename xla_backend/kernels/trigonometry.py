"""Circular functions and their inverses.

The composites leave complex operands to their default bodies: XLA's inverses ignore the sign of a
zero on a branch cut, and its `tan` cancels near the poles. Real `atan` takes its default body too:
XLA has two, picked by the size of the array, and one is 5 ULPs off.
"""

from jax import lax

from compute_api import Kernel, dtypes

KERNELS = {
    "acos": Kernel(lax.acos, dtypes=dtypes.FLOAT),
    "asin": Kernel(lax.asin, dtypes=dtypes.FLOAT),
    "cos": lax.cos,
    "sin": lax.sin,
    "tan": Kernel(lax.tan, dtypes=dtypes.FLOAT),
}
