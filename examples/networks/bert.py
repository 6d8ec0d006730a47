"""A BERT encoder that turns each sentence into one unit vector."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray

Weights = Mapping[str, ca.Value]


def arrange(checkpoint: Mapping[str, HostArray], layers: int) -> dict[str, HostArray]:
    """The weights that `encode` takes, from those of a Hugging Face checkpoint."""
    weights = {
        "words": checkpoint["embeddings.word_embeddings.weight"],
        "positions": checkpoint["embeddings.position_embeddings.weight"]
        + checkpoint["embeddings.token_type_embeddings.weight"][0],
    }
    names = {"norm": "embeddings.LayerNorm"}
    for i in range(layers):
        for ours, theirs in {
            "query": "attention.self.query",
            "key": "attention.self.key",
            "value": "attention.self.value",
            "mix": "attention.output.dense",
            "mix_norm": "attention.output.LayerNorm",
            "up": "intermediate.dense",
            "down": "output.dense",
            "down_norm": "output.LayerNorm",
        }.items():
            names[f"{i}.{ours}"] = f"encoder.layer.{i}.{theirs}"
    for ours, theirs in names.items():
        weights[f"{ours}.weight"] = np.ascontiguousarray(checkpoint[f"{theirs}.weight"].T)
        weights[f"{ours}.bias"] = checkpoint[f"{theirs}.bias"]
    return weights


def encode(
    f: ca.Function, config: Mapping[str, Any], w: Weights, tokens: ca.Value, present: ca.Value
) -> ca.Value:
    """The mean of the last layer over the tokens that are `present`, scaled to length 1."""
    batch, length = tokens.dims

    def dense(name: str, x: ca.Value) -> ca.Value:
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name: str, x: ca.Value) -> ca.Value:
        epsilon = config["layer_norm_eps"]
        return f.layer_norm(x, w[f"{name}.weight"], w[f"{name}.bias"], epsilon=epsilon)

    def split_heads(x: ca.Value) -> ca.Value:
        heads = f.reshape(x, dims=(batch, length, config["num_attention_heads"], -1))
        return f.swap_axes(heads, axes=(1, 2))

    x = norm("norm", f.take(w["words"], tokens) + w["positions"][:length])
    for i in range(config["num_hidden_layers"]):
        q, k, v = (split_heads(dense(f"{i}.{name}", x)) for name in ("query", "key", "value"))
        attended = f.swap_axes(f.attention(q, k, v, present[:, None, None]), axes=(1, 2))
        x = norm(f"{i}.mix_norm", x + dense(f"{i}.mix", f.reshape(attended, dims=x.dims)))
        x = norm(f"{i}.down_norm", x + dense(f"{i}.down", f.gelu(dense(f"{i}.up", x))))
    total = f.reduce_sum(f.where(present[..., None], x, 0), axes=1)
    return total / f.sqrt(f.reduce_sum(total * total, axes=1, keep_dims=True))


class Encoder:
    """`encode`, with its weights on the device of `backend`."""

    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, HostArray], backend: ca.Backend
    ) -> None:
        self.weights = {name: backend.buffer(array) for name, array in weights.items()}
        self.jitted = ca.jit(
            lambda f, weights, tokens, present: encode(f, config, weights, tokens, present),
            backend=backend,
        )

    def __call__(self, tokens: HostArray, present: HostArray) -> HostArray:
        return np.asarray(self.jitted(self.weights, tokens, present))


def random_weights(config: Mapping[str, Any], seed: int = 0) -> dict[str, HostArray]:
    """Untrained weights for `config`."""
    rng, width, inner = (
        np.random.default_rng(seed),
        config["hidden_size"],
        config["intermediate_size"],
    )
    shapes = {"words": (config["vocab_size"], width), "positions": (512, width)}
    layer = dict.fromkeys(["query", "key", "value", "mix"], (width, width))
    layer |= {"up": (width, inner), "down": (inner, width)}
    norms = ["norm"]
    for i in range(config["num_hidden_layers"]):
        shapes |= {f"{i}.{name}.weight": dims for name, dims in layer.items()}
        norms += [f"{i}.mix_norm", f"{i}.down_norm"]
    weights = {name: rng.normal(0, width**-0.5, dims) for name, dims in shapes.items()}
    weights |= {f"{name}.weight": rng.normal(1, 0.1, [width]) for name in norms}
    for name in [name for name in weights if name.endswith(".weight")]:
        weights[name.replace(".weight", ".bias")] = rng.normal(0, 0.1, weights[name].shape[-1:])
    return {name: array.astype(np.float32) for name, array in weights.items()}
