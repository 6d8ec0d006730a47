"""Order statistics, and a scan that we have no op for."""

import torch
from torch import Tensor

from compute_bridges.torch.decompositions.table import decomposes


def _ranked(x: Tensor, dim: int, rank: Tensor) -> tuple[Tensor, ...]:
    return tuple(part.gather(dim, rank) for part in x.sort(dim=dim, stable=True))


@decomposes("kthvalue")
def _kth_value(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, ...]:
    return tuple(part.select(dim, k - 1) for part in torch.atleast_1d(x).sort(dim=dim, stable=True))


@decomposes("nanmedian.dim")
def _nan_median(x: Tensor, dim: int, keepdim: bool = False) -> tuple[Tensor, ...]:
    numbers = (x == x).sum(dim, keepdim=True)
    return _ranked(x, dim, (numbers - 1).clamp(min=0) >> 1)


@decomposes("median.dim")
def _median(x: Tensor, dim: int, keepdim: bool = False) -> tuple[Tensor, ...]:
    """The lower of the middle two, or the first NaN."""
    numbers, size = (x == x).sum(dim, keepdim=True), torch.atleast_1d(x).size(dim)
    return _ranked(x, dim, torch.where(numbers < size, numbers, (size - 1) // 2))


@decomposes("median.default")
def _median_of_all(x: Tensor) -> Tensor:
    return _median(x.flatten(), 0)[0] if x.numel() else x.new_full((), torch.nan)


@decomposes("nanmedian.default")
def _nan_median_of_all(x: Tensor) -> Tensor:
    return _nan_median(x.flatten(), 0)[0] if x.numel() else x.new_full((), torch.nan)


@decomposes("mode")
def _mode(x: Tensor, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, ...]:
    """The least of the commonest values, and its last place."""
    values, order = torch.atleast_1d(x).movedim(dim, -1).sort(stable=True)
    places = torch.arange(values.shape[-1])
    run_starts = torch.where(values != values.roll(1, -1), places, 0).cummax(-1).values
    best = (places - run_starts).argmax(-1, keepdim=True)
    return values.gather(-1, best), order.gather(-1, best)


@decomposes("logcumsumexp _logcumsumexp")
def _log_cumsum_exp(x: Tensor, dim: int) -> Tensor:
    x = torch.atleast_1d(x).to(torch.promote_types(x.dtype, torch.float32))
    size = x.size(dim)
    for reach in (1 << bit for bit in range((size - 1).bit_length())):
        done, rest = x.split([reach, size - reach], dim)
        x = torch.cat([done, torch.logaddexp(rest, x.narrow(dim, 0, size - reach))], dim)
    return x
