"""Special functions that we have no op for."""

import math

import torch
from torch import Tensor

from compute_bridges.torch.decompositions.table import decomposes


@decomposes("prims::erfcx")
def _erfcx(x: Tensor) -> Tensor:
    """From 3 on, Laplace's continued fraction, where the plain product would lose digits."""
    fraction = x
    for term in range(40 if x.dtype == torch.float64 else 12, 0, -1):
        fraction = x + term / 2 / fraction
    return torch.where(x < 3, torch.exp(x * x) * torch.erfc(x), math.pi**-0.5 / fraction)


@decomposes("prims::ndtri")
def _ndtri(p: Tensor) -> Tensor:
    """`2 * p - 1` loses a small `p`. There, Newton solves `erfc(t) = 2 * p` in logarithms."""
    goal = torch.log(2 * p)
    t = torch.sqrt(-goal)
    for _ in range(5):
        scaled = _erfcx(t)
        t = t + (torch.log(scaled) - t * t - goal) * scaled * (math.pi**0.5 / 2)
    return math.sqrt(2) * torch.where((p > 0) & (p < 0.1), -t, torch.erfinv(2 * p - 1))
