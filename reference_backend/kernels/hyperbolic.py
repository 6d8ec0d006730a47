"""Hyperbolic functions and their inverses."""

import numpy as np

from reference_backend.extended import extended

KERNELS = {
    "acosh": extended(np.arccosh),
    "asinh": extended(np.arcsinh),
    "atanh": extended(np.arctanh),
    "cosh": extended(np.cosh),
    "sinh": extended(np.sinh),
    "tanh": extended(np.tanh),
}
