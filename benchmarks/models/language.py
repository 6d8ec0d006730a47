"""Transformers. `nn` is the layers of JAX or of PyTorch."""

from typing import Any

import numpy as np

from benchmarks.models.model import Model, Weight, dense, norm
from compute_api.dtypes import HostArray
from networks import bert, gpt2

_MINILM = {"num_hidden_layers": 6, "num_attention_heads": 12, "layer_norm_eps": 1e-12}
_DISTILGPT2 = {"n_head": 12, "layer_norm_epsilon": 1e-5}


def sentences(batch: int, length: int) -> tuple[HostArray, HostArray]:
    """The tokens of sentences of unequal length, and which of them are present."""
    rng = np.random.default_rng(0)
    present = np.arange(length) < rng.integers(length // 2, length, (batch, 1))
    return rng.integers(1000, 30000, (batch, length), np.int32), present


def _split_heads(nn: Any, x: Any, heads: int) -> Any:
    return nn.swap_axes(x.reshape(*x.shape[:2], heads, -1), 1, 2)


def minilm(batch: int, length: int) -> Model:
    """all-MiniLM-L6-v2."""
    weights = {"words": Weight((30522, 384), 0.05), "positions": Weight((512, 384), 0.05)}
    weights |= norm("norm", 384)
    for i in range(6):
        for name in ("query", "key", "value", "mix"):
            weights |= dense(f"{i}.{name}", 384, 384)
        weights |= dense(f"{i}.up", 384, 1536) | dense(f"{i}.down", 1536, 384)
        weights |= norm(f"{i}.mix_norm", 384) | norm(f"{i}.down_norm", 384)

    def network(nn: Any, tokens: Any, present: Any) -> Any:
        x = nn.layer_norm("norm", nn.embed("words", tokens) + nn.w["positions"][:length], 1e-12)
        for i in range(6):
            qkv = [_split_heads(nn, nn.dense(f"{i}.{n}", x), 12) for n in ("query", "key", "value")]
            y = nn.swap_axes(nn.attention(*qkv, present[:, None, None]), 1, 2).reshape(x.shape)
            x = nn.layer_norm(f"{i}.mix_norm", x + nn.dense(f"{i}.mix", y), 1e-12)
            y = nn.gelu(nn.dense(f"{i}.up", x))
            x = nn.layer_norm(f"{i}.down_norm", x + nn.dense(f"{i}.down", y), 1e-12)
        total = (x * present[..., None]).sum(1)
        return total / (total * total).sum(1)[:, None] ** 0.5

    return Model(
        f"MiniLM, {batch}x{length} tokens",
        weights,
        lambda: sentences(batch, length),
        network,
        ours=lambda f, w, tokens, present: bert.encode(f, _MINILM, w, tokens, present),
    )


def _gpt_weights(words: int, positions: int, width: int, layers: int) -> dict[str, Weight]:
    weights = {"wte.weight": Weight((words, width), 0.05)}
    weights |= {"wpe.weight": Weight((positions, width), 0.05)} | norm("ln_f", width)
    for i in range(layers):
        weights |= norm(f"h.{i}.ln_1", width) | norm(f"h.{i}.ln_2", width)
        weights |= dense(f"h.{i}.attn.c_attn", width, 3 * width)
        weights |= dense(f"h.{i}.attn.c_proj", width, width)
        weights |= dense(f"h.{i}.mlp.c_fc", width, 4 * width)
        weights |= dense(f"h.{i}.mlp.c_proj", 4 * width, width)
    return weights


def _before_attention(nn: Any, i: int, x: Any, heads: int) -> list[Any]:
    packed, width = nn.dense(f"h.{i}.attn.c_attn", nn.layer_norm(f"h.{i}.ln_1", x)), x.shape[2]
    return [_split_heads(nn, packed[..., j * width : (j + 1) * width], heads) for j in range(3)]


def _after_attention(nn: Any, i: int, x: Any, attended: Any) -> Any:
    x = x + nn.dense(f"h.{i}.attn.c_proj", nn.swap_axes(attended, 1, 2).reshape(x.shape))
    inner = nn.dense(f"h.{i}.mlp.c_fc", nn.layer_norm(f"h.{i}.ln_2", x))
    return x + nn.dense(f"h.{i}.mlp.c_proj", nn.gelu(inner, approximate=True))


def decoding(capacity: int) -> Model:
    """One token of distilgpt2, in the middle of its cache."""

    def network(nn: Any, cache: Any, token: Any, position: Any) -> Any:
        x = (nn.embed("wte.weight", token) + nn.embed("wpe.weight", position))[None]
        visible, updated = (nn.arange(capacity) <= position)[None], []
        for i, (keys, values) in enumerate(cache):
            q, k, v = _before_attention(nn, i, x, 12)
            keys, values = nn.write(keys, k, position), nn.write(values, v, position)
            updated.append((keys, values))
            x = _after_attention(nn, i, x, nn.attention(q, keys, values, visible))
        return (nn.layer_norm("ln_f", x[0]) @ nn.w["wte.weight"].T)[0], updated

    def cache() -> list[tuple[HostArray, ...]]:
        rng, dims = np.random.default_rng(1), (2, 1, 12, capacity, 64)
        return [tuple(rng.standard_normal(dims, np.float32)) for _ in range(6)]

    return Model(
        f"distilgpt2 decoding, cache of {capacity}",
        _gpt_weights(50257, 1024, 768, 6),
        lambda: (np.array([464], np.int32), np.array([capacity // 2], np.int32)),
        network,
        ours=lambda f, w, cache, token, at: gpt2.forward(f, _DISTILGPT2, w, cache, token, at[0]),
        cache=cache,
        note="Reading the weights bounds a decoding step long before its matmuls do. "
        "ONNX Runtime copies the cache; the others update it in place.",
    )


def training(batch: int, length: int) -> Model:
    """A GPT of 2 layers, width 256, 4 heads and 4,096 words."""

    def network(nn: Any, tokens: Any, labels: Any) -> Any:
        x = nn.embed("wte.weight", tokens) + nn.w["wpe.weight"]
        for i in range(2):
            x = _after_attention(nn, i, x, nn.attention(*_before_attention(nn, i, x, 4)))
        logits = nn.layer_norm("ln_f", x).reshape(batch * length, -1) @ nn.w["wte.weight"].T
        return nn.cross_entropy(logits, labels.reshape(-1))

    return Model(
        f"transformer training step, {batch}x{length} tokens",
        _gpt_weights(4096, length, 256, 2),
        lambda: list(np.random.default_rng(1).integers(4096, size=(2, batch, length), dtype="i4")),
        network,
        trains=True,
    )


MODELS = [minilm(1, 16), minilm(8, 128), minilm(2, 512), decoding(512), training(8, 128)]
