"""Keeps high-level ops in one piece while AOTAutograd traces, so that they reach our own."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

aten = torch.ops.aten

torch.library.define("compute::rms_norm", "(Tensor x, Tensor scale, float epsilon) -> Tensor")
torch.library.define(
    "compute::max_pool_backward",
    "(Tensor grad, Tensor x, int rank, int[] window, int[] strides, int[] padding, int[] dilation)"
    " -> Tensor",
)
torch.library.register_fake("compute::rms_norm", lambda x, *_: x.new_empty(x.shape))
torch.library.register_fake("compute::max_pool_backward", lambda _, x, *__: torch.empty_like(x))


def rms_norm(
    input: Tensor, normalized_shape: Any, weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    """PyTorch would take it apart on a CPU."""
    pieces = torch.rms_norm(input, normalized_shape, weight, eps)  # Gives the dtype and strides.
    if input.is_complex() or pieces.dtype != input.dtype or not pieces.is_contiguous():
        return pieces
    rows = input.flatten(-len(normalized_shape))
    scale = rows.new_ones(rows.shape[-1]) if weight is None else weight.flatten()
    epsilon = torch.finfo(_wide(input).dtype).eps if eps is None else eps
    return torch.ops.compute.rms_norm(rows, scale, epsilon).view(input.shape)


def _save_rms_norm(ctx: Any, inputs: tuple[Tensor, Tensor, float], output: Tensor) -> None:
    *tensors, ctx.epsilon = inputs
    ctx.save_for_backward(*tensors)


def _rms_norm_backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
    grad, x, scale = map(_wide, (grad, *ctx.saved_tensors))
    inverse = torch.rsqrt((x * x).mean(-1, keepdim=True) + ctx.epsilon)
    normal, scaled = x * inverse, grad * scale
    dx = inverse * (scaled - normal * (scaled * normal).mean(-1, keepdim=True))
    return dx, (grad * normal).sum_to_size(scale.shape), None


torch.library.register_autograd(
    "compute::rms_norm", _rms_norm_backward, setup_context=_save_rms_norm
)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> Tensor:
    """PyTorch keeps attention whole only at rank 4, with one batch size and one depth."""
    attend, operands = functional.scaled_dot_product_attention, (query, key, value)
    plain = attend(*operands, attn_mask, dropout_p, is_causal, **options)
    if dropout_p or not plain.is_contiguous() or not plain.numel():
        return plain
    *batch, heads, _, _ = (1,) * (4 - plain.ndim) + tuple(plain.shape)
    depth = max(query.shape[-1], value.shape[-1])

    def at_rank_4(x: Tensor, heads: int) -> Tensor:
        return x.expand(*batch, heads, *x.shape[-2:]).flatten(0, -4).contiguous()

    grouped = options.get("enable_gqa", False)
    q, k, v = (
        at_rank_4(functional.pad(x, (0, depth - x.shape[-1])), x.shape[-3] if grouped else heads)
        for x in operands
    )
    if attn_mask is not None:
        attn_mask = attn_mask[(None,) * (len(batch) + 3 - attn_mask.ndim)]
        if len(batch) > 1:
            attn_mask = at_rank_4(attn_mask, attn_mask.shape[-3])
    if options.get("scale") is None and depth != query.shape[-1]:
        options["scale"] = int(query.shape[-1]) ** -0.5
    result = attend(q, k, v, attn_mask, 0.0, is_causal, **options)
    return result[..., : value.shape[-1]].reshape(plain.shape).contiguous()


def _attention_backward(
    grad: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    logsumexp: Tensor,
    dropout_p: float,
    is_causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, ...]:
    """Computes the weights again, so that the forward pass needs no `logsumexp`."""
    dtype, key_heads, group = q.dtype, k.shape[1], q.shape[1] // k.shape[1]
    scale = q.shape[-1] ** -0.5 if scale is None else scale
    grad, q, k, v = map(_wide, (grad, q, k, v))
    k, v = (x.unsqueeze(2).expand(-1, -1, group, -1, -1).flatten(1, 2) for x in (k, v))
    scores = q @ k.mT * scale
    if attn_mask is not None:
        scores = scores + attn_mask
    if is_causal:
        later = q.new_ones(scores.shape[-2:], dtype=torch.bool).triu(1)
        scores = scores.masked_fill(later, -torch.inf)
    weights = aten._safe_softmax(scores, -1)
    dweights = grad @ v.mT
    dscores = weights * (dweights - (dweights * weights).sum(-1, keepdim=True)) * scale
    dk, dv = (
        x.unflatten(1, (key_heads, group)).sum(2) for x in (dscores.mT @ q, weights.mT @ grad)
    )
    return tuple(x.to(dtype) for x in (dscores @ k, dk, dv))


def _max_pool_backward(rank: int) -> Any:
    """Leaves out the indices, so that the forward pass need not find them."""
    return lambda grad, x, window, strides, padding, dilation, ceil_mode, indices: (
        torch.ops.compute.max_pool_backward(grad, x, rank, window, strides, padding, dilation)
    )


def _wide(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


BEFORE_PARTITION = {
    aten._scaled_dot_product_flash_attention_for_cpu_backward.default: _attention_backward,
    aten.max_pool2d_with_indices_backward.default: _max_pool_backward(2),
    aten.max_pool3d_with_indices_backward.default: _max_pool_backward(3),
}
"""Decompositions that change what the forward pass must save for the backward pass."""
