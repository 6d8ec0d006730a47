"""Convolution."""

from compute_api.ops.family import OpFamily


class ConvolutionOps(OpFamily):
    """Convolution."""
