"""Layers as `torch.nn` runs them. Images are NCHW, and lie in memory with their channels last."""

from collections.abc import Mapping
from typing import Any

import torch
from torch.nn import functional


class TorchLayers:
    def __init__(self, w: Mapping[str, Any]) -> None:
        self.w = w

    def dense(self, name: str, x: Any) -> Any:
        return functional.linear(x, *self._affine(name))

    def embed(self, name: str, tokens: Any) -> Any:
        return functional.embedding(tokens, self.w[name])

    def layer_norm(self, name: str, x: Any, epsilon: float = 1e-5) -> Any:
        return functional.layer_norm(x, [int(x.shape[-1])], *self._affine(name), epsilon)

    def conv(self, name: str, x: Any, stride: int = 1) -> Any:
        kernel, bias = self._affine(name)
        margin, groups = int(kernel.shape[2]) // 2, int(x.shape[1]) // int(kernel.shape[1])
        return functional.conv2d(x, kernel, bias, stride, margin, groups=groups)

    def batch_norm(self, name: str, x: Any) -> Any:
        mean, variance = self.w[f"{name}.running_mean"], self.w[f"{name}.running_var"]
        return functional.batch_norm(x, mean, variance, *self._affine(name))

    def batch_norm_training(self, name: str, x: Any) -> Any:
        return functional.batch_norm(x, None, None, *self._affine(name), training=True)

    def relu(self, x: Any) -> Any:
        return functional.relu(x, inplace=True)

    def relu6(self, x: Any) -> Any:
        return functional.relu6(x, inplace=True)

    def gelu(self, x: Any, approximate: bool = False) -> Any:
        return functional.gelu(x, approximate="tanh" if approximate else "none")

    def max_pool(self, x: Any, taps: int, margin: int) -> Any:
        return functional.max_pool2d(x, taps, 2, margin)

    def mean_pool(self, x: Any) -> Any:
        return functional.adaptive_avg_pool2d(x, 1).flatten(1)

    def to_nhwc(self, x: Any) -> Any:
        return x.permute(0, 2, 3, 1)

    def from_nhwc(self, x: Any) -> Any:
        return x.permute(0, 3, 1, 2)

    def attention(self, q: Any, k: Any, v: Any, mask: Any = None) -> Any:
        return functional.scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None)

    def swap_axes(self, x: Any, first: int, second: int) -> Any:
        return x.transpose(first, second)

    def arange(self, count: int) -> Any:
        return torch.arange(count)

    def write(self, cache: Any, row: Any, position: Any) -> Any:
        return cache.index_copy_(2, position, row)

    def cross_entropy(self, logits: Any, labels: Any) -> Any:
        return functional.cross_entropy(logits, labels)

    def _affine(self, name: str) -> tuple[Any, Any]:
        return self.w[f"{name}.weight"], self.w.get(f"{name}.bias")
