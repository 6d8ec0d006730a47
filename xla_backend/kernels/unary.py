"""Signs, exponentials and roots.

Some ops leave complex operands to their default bodies. XLA has no complex `cbrt`; its `sign` is 0
where the magnitude overflows, its `logistic` cancels near the poles, and its `rsqrt` can land on
the wrong side of the cut.
"""

from jax import Array, lax

from compute_api import Kernel, dtypes
from xla_backend.precision import widened

# XLA takes `bfloat16` through `float32`, which replaces the bits of a NaN.
_KEEP_THEIR_BITS = dtypes.NUMBER - {dtypes.bfloat16}


def absolute(x: Array) -> Array:
    return x if x.dtype in dtypes.UNSIGNED else lax.abs(x)


KERNELS = {
    "abs": Kernel(absolute, dtypes=_KEEP_THEIR_BITS),
    "cbrt": Kernel(lax.cbrt, dtypes=dtypes.FLOAT),
    "exp": lax.exp,
    "expm1": widened(lax.expm1),
    "log": lax.log,
    "log1p": widened(lax.log1p),
    "logistic": Kernel(widened(lax.logistic), dtypes=dtypes.FLOAT),
    "neg": Kernel(lax.neg, dtypes=_KEEP_THEIR_BITS),
    "rsqrt": Kernel(lax.rsqrt, dtypes=dtypes.FLOAT),
    "sign": Kernel(lax.sign, dtypes=dtypes.REAL),
    "sqrt": lax.sqrt,
}
