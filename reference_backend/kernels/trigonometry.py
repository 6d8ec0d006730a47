"""Circular and hyperbolic functions."""

import numpy as np

from reference_backend.precision import widened

KERNELS = {
    "cos": widened(np.cos),
    "sin": widened(np.sin),
    "tanh": widened(np.tanh),
}
