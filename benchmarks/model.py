"""all-MiniLM-L6-v2, beside the same model in plain JAX and in ONNX Runtime."""

import functools
import os
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import common
import embed
from benchmarks.harness import Row
from compute_api.dtypes import HostArray
from networks import bert
from xla_backend import XlaBackend

SIZES = ((1, 16), (8, 128), (2, 512))


def encode_in_jax(config: Mapping[str, Any], w: Any, tokens: Any, present: Any) -> Any:
    """`bert.encode`, as a user of JAX would write it."""

    def dense(name: str, x: Any) -> Any:
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name: str, x: Any) -> Any:
        variance = x.var(-1, keepdims=True) + config["layer_norm_eps"]
        x = (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(variance)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    x = norm("norm", w["words"][tokens] + w["positions"][: tokens.shape[1]])
    heads = (*tokens.shape, config["num_attention_heads"], -1)
    for i in range(config["num_hidden_layers"]):
        q, k, v = (dense(f"{i}.{name}", x).reshape(heads) for name in ("query", "key", "value"))
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * q.shape[-1] ** -0.5
        weights = jax.nn.softmax(jnp.where(present[:, None, None], scores, -1e30))
        attended = jnp.einsum("bhqk,bkhd->bqhd", weights, v).reshape(x.shape)
        x = norm(f"{i}.mix_norm", x + dense(f"{i}.mix", attended))
        inner = jax.nn.gelu(dense(f"{i}.up", x), approximate=False)
        x = norm(f"{i}.down_norm", x + dense(f"{i}.down", inner))
    total = (x * present[..., None]).sum(1)
    return total / jnp.linalg.norm(total, axis=1, keepdims=True)


class JaxEncoder:
    """`encode_in_jax` under `jax.jit`, at full `float32` precision, as ours is."""

    def __init__(self, config: Mapping[str, Any], weights: Any, device: Any) -> None:
        def encode(*arguments: Any) -> Any:
            with jax.default_matmul_precision("highest"):
                return encode_in_jax(config, *arguments)

        self.weights, self.jitted = jax.device_put(weights, device), jax.jit(encode)

    def __call__(self, tokens: HostArray, present: HostArray) -> HostArray:
        return np.asarray(self.jitted(self.weights, tokens, present))


def inputs(batch: int, length: int) -> tuple[HostArray, HostArray]:
    """Sentences of unequal length."""
    rng = np.random.default_rng(0)
    present = np.arange(length) < rng.integers(length // 2, length, (batch, 1))
    return rng.integers(1000, 30000, (batch, length), np.int32), present


def rows(backend: XlaBackend) -> Iterator[Row]:
    import onnxruntime

    config, weights = embed.load(common.ModelFiles(embed.MODEL))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    encoders: dict[str, Any] = {
        "ca.jit": bert.Encoder(config, weights, backend),
        "jax.jit": JaxEncoder(config, weights, backend.jax_device),
        "ONNX Runtime": embed.OnnxEncoder(embed.ONNX_MODEL, options),
    }
    for size in SIZES:
        calls = {name: functools.partial(run, *inputs(*size)) for name, run in encoders.items()}
        yield Row("MiniLM, {} x {} tokens".format(*size), calls)
