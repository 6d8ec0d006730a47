"""Distances between rows, sums of products, and solving by a Cholesky factor."""

from collections.abc import Sequence

import torch
from torch import Tensor

from compute_bridges.torch.decompositions.table import decomposes, gradients


@decomposes("_cdist_forward")
def _cdist(x: Tensor, y: Tensor, p: float, mode: int | None = None) -> Tensor:
    return torch.linalg.vector_norm(x.unsqueeze(-2) - y.unsqueeze(-3), p, -1)


@decomposes("_cdist_backward")
def _cdist_backward(grad: Tensor, x: Tensor, y: Tensor, p: float, distances: Tensor) -> Tensor:
    x = x.expand(*grad.shape[:-2], *x.shape[-2:])
    return gradients(lambda x: _cdist(x, y, p), grad, x)[0]


@decomposes("_pdist_forward")
def _pdist(x: Tensor, p: float = 2) -> Tensor:
    first, second = torch.triu_indices(len(x), len(x), 1)
    return torch.linalg.vector_norm(x[first] - x[second], p, -1)


@decomposes("_pdist_backward")
def _pdist_backward(grad: Tensor, x: Tensor, p: float, distances: Tensor) -> Tensor:
    return gradients(lambda x: _pdist(x, p), grad, x)[0]


@decomposes("addbmm")
def _addbmm(offset: Tensor, x: Tensor, y: Tensor, **factors: complex) -> Tensor:
    return torch.addmm(offset, x.transpose(0, 1).flatten(1), y.flatten(0, 1), **factors)


@decomposes("_trilinear")
def _trilinear(x: Tensor, y: Tensor, z: Tensor, *axes: Sequence[int]) -> Tensor:
    """Each operand lacks some `axes` of their product, and the last are summed over."""
    every = range(x.ndim + len(axes[0]))
    *held, kept = ([axis for axis in every if axis not in missing] for missing in axes[:4])
    return torch.einsum(x, held[0], y, held[1], z, held[2], kept)


@decomposes("cholesky_solve")
def _cholesky_solve(b: Tensor, factor: Tensor, upper: bool = False) -> Tensor:
    lower = factor.mH if upper else factor
    halfway = torch.linalg.solve_triangular(lower, b, upper=False)
    return torch.linalg.solve_triangular(lower.mH, halfway, upper=True)
