"""Hyperbolic functions and their inverses.

The rest take their default bodies. XLA's `sinh` and `cosh` can round `x - log(2)`, which costs up
to 500 ULPs; its `atanh` takes two logarithms, one where it is least accurate; and its complex
inverses ignore the sign of a zero on a branch cut.
"""

from jax import lax

from compute_api import Kernel, dtypes
from xla_backend.precision import widened

KERNELS = {
    "acosh": Kernel(widened(lax.acosh), dtypes=dtypes.FLOAT),
    "asinh": Kernel(widened(lax.asinh), dtypes=dtypes.FLOAT),
    "tanh": lax.tanh,
}
