"""Batch normalisation."""

from compute_api.ops.family import OpFamily


class BatchNormOps(OpFamily):
    """Batch normalisation."""
