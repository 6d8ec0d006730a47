"""Random numbers from an explicit state."""

from compute_api.ops.family import OpFamily


class RandomOps(OpFamily):
    """Random numbers from an explicit state."""
