"""Rounding to whole numbers."""

from compute_api.ops.family import OpFamily


class RoundingOps(OpFamily):
    """Rounding to whole numbers."""
