"""Pooling layers."""

from compute_api.ops.family import OpFamily


class PoolOps(OpFamily):
    """Pooling layers."""
