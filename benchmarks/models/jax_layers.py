"""Layers as a user of JAX would write them. Images are NHWC."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp


class JaxLayers:
    def __init__(self, w: Mapping[str, Any]) -> None:
        self.w = w

    def dense(self, name: str, x: Any) -> Any:
        return x @ self.w[f"{name}.weight"] + self.w[f"{name}.bias"]

    def embed(self, name: str, tokens: Any) -> Any:
        return self.w[name][tokens]

    def layer_norm(self, name: str, x: Any, epsilon: float = 1e-5) -> Any:
        mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
        return self._normalise(name, x, mean, variance + epsilon)

    def conv(self, name: str, x: Any, stride: int = 1) -> Any:
        kernel = self.w[f"{name}.weight"]
        x = jax.lax.conv_general_dilated(
            x,
            kernel,
            (stride, stride),
            [(kernel.shape[0] // 2,) * 2] * 2,
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
            feature_group_count=x.shape[3] // kernel.shape[2],
        )
        return x + self.w[f"{name}.bias"] if f"{name}.bias" in self.w else x

    def batch_norm(self, name: str, x: Any) -> Any:
        mean, variance = self.w[f"{name}.running_mean"], self.w[f"{name}.running_var"]
        return self._normalise(name, x, mean, variance + 1e-5)

    def batch_norm_training(self, name: str, x: Any) -> Any:
        return self._normalise(name, x, x.mean((0, 1, 2)), x.var((0, 1, 2)) + 1e-5)

    def relu(self, x: Any) -> Any:
        return jax.nn.relu(x)

    def relu6(self, x: Any) -> Any:
        return jax.nn.relu6(x)

    def gelu(self, x: Any, approximate: bool = False) -> Any:
        return jax.nn.gelu(x, approximate=approximate)

    def max_pool(self, x: Any, taps: int, margin: int) -> Any:
        padding = [(0, 0), (margin, margin), (margin, margin), (0, 0)]
        window = (1, taps, taps, 1)
        return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, (1, 2, 2, 1), padding)

    def mean_pool(self, x: Any) -> Any:
        return x.mean((1, 2))

    def to_nhwc(self, x: Any) -> Any:
        return x

    from_nhwc = to_nhwc

    def attention(self, q: Any, k: Any, v: Any, mask: Any = None) -> Any:
        """On (batch, heads, tokens, depth). Causal, unless there is a mask."""
        mask = jnp.tri(q.shape[2], dtype=bool) if mask is None else mask
        scores = jnp.einsum("bhqd,bhkd->bhqk", q, k) * q.shape[-1] ** -0.5
        return jax.nn.softmax(jnp.where(mask, scores, -1e30)) @ v

    def swap_axes(self, x: Any, first: int, second: int) -> Any:
        return x.swapaxes(first, second)

    def arange(self, count: int) -> Any:
        return jnp.arange(count)

    def write(self, cache: Any, row: Any, position: Any) -> Any:
        return jax.lax.dynamic_update_slice_in_dim(cache, row, position[0], 2)

    def cross_entropy(self, logits: Any, labels: Any) -> Any:
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    def _normalise(self, name: str, x: Any, mean: Any, variance: Any) -> Any:
        x = (x - mean) * jax.lax.rsqrt(variance)
        return x * self.w[f"{name}.weight"] + self.w[f"{name}.bias"]
