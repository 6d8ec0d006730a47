"""Writes at positions given by an array."""

from compute_api.ops.family import OpFamily


class ScatterOps(OpFamily):
    """Writes at positions given by an array."""
