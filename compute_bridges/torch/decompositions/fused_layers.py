"""Whole layers that `torch.nn` runs as one CPU kernel."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from compute_bridges.torch.decompositions.table import decomposes, gradients

_KEY_PADDING = 1  # The `mask_type` of a mask of (batch, keys).


@decomposes("_native_multi_head_attention")
def _multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor | None]:
    q, k, v = (
        functional.linear(*operands).unflatten(-1, (heads, -1)).transpose(1, 2)
        for operands in zip((query, key, value), in_weight.chunk(3), in_bias.chunk(3), strict=True)
    )
    if mask is not None:  # Whatever is not zero hides a key.
        mask = mask[:, None, None] if mask_type == _KEY_PADDING and mask.ndim == 2 else mask
        mask = torch.where(mask.bool(), -torch.inf, q.new_zeros(()))
    mixed, _ = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(q, k, v, attn_mask=mask)
    if mask is not None:  # This kernel gives NaN to a query that sees no key.
        mixed = torch.where(mask.isinf().all(-1, keepdim=True), torch.nan, mixed)
    result = functional.linear(mixed.transpose(1, 2).flatten(2), out_weight, out_bias)
    if not need_weights:
        return result, None
    scores = q @ k.mT * q.shape[-1] ** -0.5
    weights = (scores if mask is None else scores + mask).softmax(-1)
    return result, weights.mean(1) if average_weights else weights


@decomposes("_transformer_encoder_layer_fwd")
def _encoder_layer(x: Tensor, width: int, heads: int, *rest: Any) -> Tensor:
    projections, (use_gelu, norm_first, epsilon) = rest[:4], rest[4:7]
    norms, up, down = (rest[7:9], rest[9:11]), rest[11:13], rest[13:15]
    mask, mask_type = (*rest[15:], None, None)[:2]

    def attend(x: Tensor) -> Tensor:
        how: Any = (*projections, mask, False, False, mask_type)
        return _multi_head_attention(x, x, x, width, heads, *how)[0]

    def feed_forward(x: Tensor) -> Tensor:
        activation = functional.gelu if use_gelu else functional.relu
        return functional.linear(activation(functional.linear(x, *up)), *down)

    for block, (scale, offset) in zip((attend, feed_forward), norms, strict=True):
        if norm_first:
            x = x + block(functional.layer_norm(x, [width], scale, offset, epsilon))
        else:
            x = functional.layer_norm(x + block(x), [width], scale, offset, epsilon)
    return x


@decomposes("_weight_norm_interface_backward")
def _weight_norm_backward(grad: Tensor, v: Tensor, g: Tensor, norms: Tensor, dim: int) -> Any:
    grad, v, g = (x.to(norms.dtype) for x in (grad, v, g))  # Those of 16-bit floats are wider.
    dg = (grad * v).sum_to_size(g.shape) / norms
    return g / norms * (grad - v * dg / norms), dg


def _lstm(x: Tensor, *tensors: Tensor, reverse: bool, has_biases: bool) -> tuple[Tensor, ...]:
    """One direction of one layer, on (time, batch, features)."""
    in_weight, state_weight, in_bias, state_bias, hidden, cell = tensors
    steps = functional.linear(x, in_weight, in_bias + state_bias if has_biases else None).unbind()
    hidden, cell, outputs = hidden.flatten(0, -2), cell.flatten(0, -2), []
    for step in reversed(steps) if reverse else steps:
        admit, keep, news, show = (step + functional.linear(hidden, state_weight)).chunk(4, -1)
        cell = keep.sigmoid() * cell + admit.sigmoid() * news.tanh()
        hidden = show.sigmoid() * cell.tanh()
        outputs.append(hidden)
    return torch.stack(outputs[::-1] if reverse else outputs), hidden, cell


@decomposes("mkldnn_rnn_layer")
def _lstm_layer(*arguments: Any) -> Any:
    """The last result is a workspace for the gradient, which ours does not need."""
    return *_lstm(*arguments[:7], reverse=arguments[7], has_biases=arguments[12]), None


@decomposes("mkldnn_rnn_layer_backward")
def _lstm_layer_backward(*arguments: Any) -> Any:
    pairs = zip(arguments[7:10], arguments[10:13], strict=True)
    grads = [torch.zeros_like(output) if grad is None else grad for output, grad in pairs]
    grads[1:] = [grad.flatten(0, -2) for grad in grads[1:]]
    forward = functools.partial(_lstm, reverse=arguments[13], has_biases=arguments[17])
    results = gradients(forward, grads, *arguments[:7])
    return results if arguments[17] else (*results[:3], None, None, *results[5:])
