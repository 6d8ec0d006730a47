"""Sorting."""

from compute_api.ops.family import OpFamily


class OrderingOps(OpFamily):
    """Sorting."""
