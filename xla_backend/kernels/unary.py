"""Signs, exponentials and roots.

Some ops leave complex operands to their default bodies. XLA has no complex `cbrt`; its `sign` is 0
where the magnitude overflows, its `logistic` cancels near the poles, and its `rsqrt` can land on
the wrong side of the cut.
"""

from jax import Array, lax

from compute_api import Kernel, dtypes
from xla_backend.precision import widened


def absolute(x: Array) -> Array:
    return x if x.dtype in dtypes.UNSIGNED else lax.abs(x)


KERNELS = {
    "abs": absolute,
    "cbrt": Kernel(lax.cbrt, dtypes=dtypes.FLOAT),
    "exp": lax.exp,
    "expm1": widened(lax.expm1),
    "log": lax.log,
    "log1p": widened(lax.log1p),
    "logistic": Kernel(widened(lax.logistic), dtypes=dtypes.FLOAT),
    "neg": lax.neg,
    "rsqrt": Kernel(lax.rsqrt, dtypes=dtypes.FLOAT),
    "sign": Kernel(lax.sign, dtypes=dtypes.REAL),
    "sqrt": lax.sqrt,
}
