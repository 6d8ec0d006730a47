"""Scaled dot-product attention. Its gradient is in `whole_ops`."""

import math
from typing import Any

import compute_api as ca
from compute_bridges.torch.lowerings.table import Call, lowers
from compute_bridges.torch.tensors import Unsupported


@lowers("_scaled_dot_product_flash_attention_for_cpu")
def _attention(
    call: Call,
    q: ca.Value,
    k: ca.Value,
    v: ca.Value,
    dropout: float,
    causal: bool,
    *,
    attn_mask: ca.Value | None,
    scale: float | None,
) -> Any:
    if dropout:
        raise Unsupported("with dropout, which PyTorch's own kernel refuses too")
    if call.wanted and 1 in call.wanted:
        raise Unsupported("its logsumexp is used")
    f, mask, grid = call.f, attn_mask, ca.Shape("int32", (q.dims[2], k.dims[2]))
    if causal and q.dims[2] != k.dims[2]:
        # PyTorch lines the first query up with the first key, and we the last with the last.
        visible = f.iota(shape=grid, axis=1) <= f.iota(shape=grid, axis=0)
        mask, causal = visible if mask is None else f.where(visible, mask, -math.inf), False
    return f.attention(q, k, v, mask, causal=causal, scale=scale), None
