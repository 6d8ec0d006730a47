"""Fourier transforms."""

from compute_api.ops.family import OpFamily


class FourierOps(OpFamily):
    """Fourier transforms."""
