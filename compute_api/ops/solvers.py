"""Factorisations and triangular systems."""

from compute_api.ops.family import OpFamily


class SolverOps(OpFamily):
    """Factorisations and triangular systems."""
