"""Signs, rounding, exponentials and roots."""

from jax import Array, lax

from compute_api import dtypes
from xla_backend.precision import widened


def absolute(x: Array) -> Array:
    return x if x.dtype in dtypes.UNSIGNED else lax.abs(x)


KERNELS = {
    "abs": absolute,
    "exp": lax.exp,
    "expm1": lax.expm1,
    "floor": lax.floor,
    "log": lax.log,
    "log1p": lax.log1p,
    "logistic": widened(lax.logistic),
    "neg": lax.neg,
    "rsqrt": lax.rsqrt,
    "sqrt": lax.sqrt,
}
