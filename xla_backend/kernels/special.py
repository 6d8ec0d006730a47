"""Error functions. The other special functions take their default bodies."""

from jax import lax

KERNELS = {"erf": lax.erf}
