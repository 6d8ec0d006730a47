"""Special functions."""

from jax import lax

KERNELS = {
    "erf": lax.erf,
    "erfc": lax.erfc,
}
