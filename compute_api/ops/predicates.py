"""Tests for infinities and NaNs."""

from compute_api.ops.family import OpFamily


class PredicateOps(OpFamily):
    """Tests for infinities and NaNs."""
