"""What a mixture of experts routes its rows with.

The size of a group depends on data. So each group's product is taken in full, and then masked.
"""

from typing import Any

import torch
from torch import Tensor

from compute_bridges.torch.decompositions.table import decomposes


@decomposes("_grouped_mm transformers::grouped_mm_fallback")
def _grouped_product(
    x: Tensor, y: Tensor, offs: Tensor | None = None, bias: Any = None, out_dtype: Any = None
) -> Any:
    """`offs` holds the end of each group: of the rows, the columns, or the terms of each sum."""
    if bias is not None or out_dtype not in (None, x.dtype):
        return NotImplemented
    if offs is None:
        return x @ y
    places = torch.arange(x.shape[0] if y.ndim == 3 else y.shape[x.ndim - 2])
    starts = torch.nn.functional.pad(offs[:-1], (1, 0))
    inside = (starts[:, None] <= places) & (places < offs[:, None])
    rows, columns = inside[:, :, None], inside[:, None, :]
    if x.ndim == y.ndim:
        return torch.where(columns, x, 0) @ torch.where(rows, y, 0)
    return torch.where(rows if y.ndim == 3 else columns, x @ y, 0).sum(0)


@decomposes("transformers::grouped_mm_fallback_backward")
def _grouped_product_backward(x: Tensor, y: Tensor, ends: Tensor, grad: Tensor) -> Any:
    return _grouped_product(grad, y.mT, ends), _grouped_product(x.mT, grad, ends)


@decomposes("histc")
def _histogram(x: Tensor, bins: int = 100, low: float = 0, high: float = 0) -> Tensor:
    """Equal bounds stand for those of the data."""
    x = x.flatten()
    start, stop = x.new_full((), low), x.new_full((), high)
    if low == high and len(x):
        start, stop = x.amin(), x.amax()
    margin = (start == stop).to(x.dtype)
    start, stop = start - margin, stop + margin
    torch._assert_async(start.isfinite() & stop.isfinite(), "histc: the range is not finite")
    inside = (x >= start) & (x <= stop)
    places = ((x - start) * bins / (stop - start)).long().clamp(0, bins - 1)
    return torch.zeros(bins, dtype=torch.int64).index_add(0, places, inside.long())
