"""Reductions over sliding windows."""

from compute_api.ops.family import OpFamily


class WindowOps(OpFamily):
    """Reductions over sliding windows."""
