"""Circular functions and their inverses."""

import numpy as np

from reference_backend.extended import extended

KERNELS = {
    "acos": extended(np.arccos),
    "asin": extended(np.arcsin),
    "atan": extended(np.arctan),
    "cos": extended(np.cos),
    "sin": extended(np.sin),
    "tan": extended(np.tan),
}
