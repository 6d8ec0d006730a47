"""Special functions."""

from scipy import special

from reference_backend.precision import widened

KERNELS = {
    "erf": widened(special.erf),
    "erfc": widened(special.erfc),
}
