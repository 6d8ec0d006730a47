"""Gamma and zeta functions."""

from compute_api.ops.family import OpFamily


class GammaOps(OpFamily):
    """Gamma and zeta functions."""
