"""Lookups and writes that are built on the simpler ones."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from compute_bridges.torch.decompositions.table import decomposes

_MEAN, _MAX = 1, 2  # The modes of an embedding bag. 0 is the sum.


@decomposes("put")
def _put(x: Tensor, index: Tensor, update: Tensor, accumulate: bool = False) -> Tensor:
    return x.flatten().index_put([index.flatten()], update.flatten(), accumulate)


@decomposes("index_reduce")
def _index_reduce(
    x: Tensor, dim: int, index: Tensor, update: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    x, update = torch.atleast_1d(x, update)
    index = index.long().view(-1, *[1] * (x.ndim - 1 - dim % x.ndim)).expand_as(update)
    return x.scatter_reduce(dim, index, update, reduce, include_self=include_self)


@decomposes("masked_scatter_backward")
def _masked_scatter_backward(grad: Tensor, mask: Tensor, sizes: Sequence[int]) -> Tensor:
    mask, size = mask.expand_as(grad).flatten(), math.prod(sizes)
    places = torch.where(mask, mask.cumsum(0) - 1, size)  # The rest go to one spare place.
    return grad.new_zeros(size + 1).index_put([places], grad.flatten())[:size]


@decomposes("repeat_interleave.Tensor")
def _repeat_interleave(counts: Tensor, *, output_size: int) -> Tensor:
    ends = counts.cumsum(0)
    valid = (counts >= 0).all() & (ends[-1] == output_size)
    torch._assert_async(valid, "expected repeats from 0 that add up to output_size")
    return torch.searchsorted(ends, torch.arange(output_size), right=True)


@decomposes("embedding_renorm")
def _embedding_renorm(table: Tensor, indices: Tensor, limit: float, order: float) -> Tensor:
    rows = table[indices]
    norms = torch.linalg.vector_norm(rows, order, -1, keepdim=True)
    rows = torch.where(norms > limit, rows * (limit / (norms + 1e-7)), rows)
    return table.index_put([indices], rows)


def _bags(indices: Tensor, offsets: Tensor, count: int, padding: int) -> tuple[Tensor, Tensor]:
    """The bag of each index, and the size of each bag. Padding goes in one extra bag."""
    bag = torch.searchsorted(offsets, torch.arange(len(indices)), right=True) - 1
    bag = torch.where(indices == padding, count, bag)
    return bag, bag.new_zeros(count + 1).index_add(0, bag, torch.ones_like(bag))


@decomposes("_embedding_bag _embedding_bag_forward_only")
def _embedding_bag(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    by_frequency: bool = False,
    mode: int = 0,
    sparse: bool = False,
    weights: Tensor | None = None,
    has_end: bool = False,
    padding: int = -1,
) -> Any:
    """Of the results that are there for the gradient, ours needs only the last."""
    count = len(offsets) - has_end
    bag, sizes = _bags(indices, offsets, count, padding)
    rows = table.index_select(0, indices)
    rows = rows if weights is None else rows * weights[:, None]
    zeros = rows.new_zeros(count + 1, table.shape[1])
    if mode != _MAX:
        sums = zeros.index_add(0, bag, rows)
        result = sums / sizes.clamp(min=1)[:, None] if mode == _MEAN else sums
        return result[:count], None, None, None
    result = zeros.index_reduce(0, bag, rows, "amax", include_self=False)
    places = torch.where(rows == result[bag], torch.arange(len(rows))[:, None], len(rows))
    first = torch.full(zeros.shape, len(rows)).index_reduce(0, bag, places, "amin")
    return result[:count], None, None, torch.cat([indices, indices.new_zeros(1)])[first[:count]]


@decomposes("_embedding_bag_backward")
def _embedding_bag_backward(
    grad: Tensor,
    indices: Tensor,
    offsets: Tensor,
    bag: Tensor,
    sizes: Tensor,
    winners: Tensor,
    rows: int,
    by_frequency: bool,
    mode: int,
    sparse: bool,
    weights: Tensor | None,
    padding: int = -1,
) -> Any:
    if by_frequency:
        return NotImplemented
    bag, sizes = _bags(indices, offsets, len(grad), padding)
    zeros = grad.new_zeros(rows, grad.shape[1])
    if mode == _MAX:
        return zeros.scatter_add(0, winners.long(), torch.where(sizes[:-1, None] > 0, grad, 0))
    shares = _of_bags(grad, bag)
    shares = shares / sizes[bag, None] if mode == _MEAN else shares
    return zeros.index_add(0, indices, shares if weights is None else shares * weights[:, None])


@decomposes("_embedding_bag_per_sample_weights_backward")
def _embedding_bag_weights_backward(
    grad: Tensor,
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    bag: Tensor,
    mode: int,
    padding: int = -1,
) -> Tensor:
    bag, _ = _bags(indices, offsets, len(grad), padding)
    return (_of_bags(grad, bag) * table[indices]).sum(1)


def _of_bags(grad: Tensor, bag: Tensor) -> Tensor:
    return torch.nn.functional.pad(grad, (0, 0, 0, 1))[bag]
