"""Runs programs in NumPy and SciPy, from each op's definition. Other backends are judged by it."""

from reference_backend.backend import KERNELS, ReferenceBackend

__all__ = ["KERNELS", "ReferenceBackend"]
