"""GPT-2, with a key-value cache, and the choice of the next token."""

from collections.abc import Mapping, Sequence
from typing import Any

import compute_api as ca

Cache = Sequence[tuple[ca.Value, ca.Value]]
"""For each layer, its keys and values, as (1, heads, positions, depth)."""


def forward(
    f: ca.Function,
    config: Mapping[str, Any],
    w: Mapping[str, ca.Value],
    cache: Cache,
    tokens: ca.Value,
    position: ca.Value,
) -> tuple[ca.Value, Cache]:
    """The logits that follow `tokens`, which start at `position`, and the cache with them in it."""
    (count,), capacity = tokens.dims, cache[0][0].dims[2]

    def dense(name: str, x: ca.Value) -> ca.Value:
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name: str, x: ca.Value) -> ca.Value:
        epsilon = config["layer_norm_epsilon"]
        return f.layer_norm(x, w[f"{name}.weight"], w[f"{name}.bias"], epsilon=epsilon)

    positions = position + f.iota(shape=ca.Shape("int32", (count,)))
    visible = f.iota(shape=ca.Shape("int32", (capacity,))) <= positions[:, None]
    x = f.take(w["wte.weight"], tokens) + f.take(w["wpe.weight"], positions)
    updated = []
    for i, (keys, values) in enumerate(cache):
        packed = dense(f"h.{i}.attn.c_attn", norm(f"h.{i}.ln_1", x))
        packed = f.reshape(packed, dims=(count, 3, config["n_head"], -1))
        q, k, v = (f.swap_axes(packed[:, part], axes=(0, 1))[None] for part in range(3))
        keys = f.dynamic_update_slice(keys, k, 0, 0, position, 0)
        values = f.dynamic_update_slice(values, v, 0, 0, position, 0)
        updated.append((keys, values))
        attended = f.swap_axes(f.attention(q, keys, values, visible)[0], axes=(0, 1))
        x = x + dense(f"h.{i}.attn.c_proj", f.reshape(attended, dims=x.dims))
        inner = f.gelu(dense(f"h.{i}.mlp.c_fc", norm(f"h.{i}.ln_2", x)), approximate=True)
        x = x + dense(f"h.{i}.mlp.c_proj", inner)
    return w["wte.weight"] @ norm("ln_f", x[-1]), updated


def choose(
    f: ca.Function, logits: ca.Value, state: ca.Value, temperature: float, top_k: int
) -> tuple[ca.Value, ca.Value]:
    """The next token, as a vector of one, and the next random state. Temperature 0 is greedy."""
    if temperature == 0:
        return f.argmax(logits, axis=0)[None], state
    best, tokens = f.top_k(logits, k=min(top_k, logits.dims[0]))
    # The greatest of logit + Gumbel noise is a draw from the softmax.
    state, uniform = f.rng_uniform(state, shape=best.shape)
    noisy = (best - best[0]) / temperature - f.log(-f.log(uniform))
    return f.take(tokens, f.argmax(noisy, axis=0)[None]), state
