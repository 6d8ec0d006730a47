"""The parts of complex numbers."""

from compute_api.ops.family import OpFamily


class ComplexOps(OpFamily):
    """The parts of complex numbers."""
