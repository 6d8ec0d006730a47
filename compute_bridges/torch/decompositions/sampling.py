"""Ops that pick elements: by position, by size or by chance."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table

from compute_bridges.torch.decompositions.table import decomposes, gradients

aten = torch.ops.aten


@decomposes("grid_sampler_2d_backward")
def _grid_sampler_backward(grad: Tensor, x: Tensor, grid: Tensor, *how: Any) -> Sequence[Tensor]:
    sample = decomposition_table[aten.grid_sampler_2d.default]
    return gradients(lambda x, grid: sample(x, grid, *how[:3]), grad, x, grid)


@decomposes("replication_pad1d_backward replication_pad2d_backward replication_pad3d_backward")
def _replication_pad_backward(grad: Tensor, x: Tensor, amounts: Sequence[int]) -> Tensor:
    for axis, low in zip(range(-1, -4, -1), amounts[::2], strict=False):
        sources = (torch.arange(grad.size(axis)) - low).clamp(0, x.size(axis) - 1)
        zeros = grad.new_zeros(*grad.shape[:axis], *x.shape[axis:])
        grad = zeros.index_add(axis, sources, grad)
    return grad


@decomposes("adaptive_max_pool2d adaptive_max_pool3d")
def _adaptive_max_pool(x: Tensor, counts: Sequence[int]) -> tuple[Tensor, Tensor]:
    rank = len(counts)
    places = torch.zeros((), dtype=torch.int64)  # Its axes: the windows, and then their taps.
    for axis, (size, count) in enumerate(zip(x.shape[-rank:], counts, strict=True)):
        spans = [range(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]
        taps = max(map(len, spans))
        along = torch.tensor([[*span] + [span[-1]] * (taps - len(span)) for span in spans])
        dims = [{axis: count, rank + axis: taps}.get(i, 1) for i in range(2 * rank)]
        places = places * size + along.view(dims)
    places = places.flatten(rank)
    windows = x.flatten(-rank)[..., places]
    values, first = windows.max(-1, keepdim=True)
    last_nan = torch.where(windows.isnan(), places, 0).amax(-1, keepdim=True)
    return values, torch.where(
        values.isnan(), last_nan, places.expand_as(windows).gather(-1, first)
    )


@decomposes("rrelu_with_noise_functional")
def _random_leaky_relu(
    x: Tensor, slopes: Tensor, low: float = 1 / 8, high: float = 1 / 3, training: bool = False
) -> tuple[Tensor, Tensor]:
    if not training:
        return torch.nn.functional.leaky_relu(x, (low + high) / 2), slopes
    slopes = torch.where(x <= 0, aten.uniform(x, low, high), 1)
    return x * slopes, slopes


@decomposes("multinomial")
def _multinomial(weights: Tensor, count: int, replacement: bool = False, **_: Any) -> Tensor:
    weights = weights.to(torch.promote_types(weights.dtype, torch.float32))
    valid = ((weights >= 0) & weights.isfinite()).all() & (weights.sum(-1) > 0).all()
    torch._assert_async(valid, "expected finite probabilities from 0, with a sum above 0")
    if not replacement:  # The first to finish, in a race of exponential waiting times.
        waits = -torch.log1p(-torch.rand_like(weights))
        return torch.where(weights > 0, weights / waits, -1).topk(count).indices
    ends = weights.cumsum(-1)
    draws = torch.rand(*weights.shape[:-1], count, dtype=ends.dtype)
    return torch.searchsorted(ends / ends[..., -1:], draws, right=True)
