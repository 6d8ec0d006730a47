"""Flax models train through the JAX bridge as they do under `jax.jit`."""

import jax
import numpy as np
import pytest

from compute_bridges.jax import jit

nn = pytest.importorskip("flax.linen")
optax = pytest.importorskip("optax")

pytestmark = pytest.mark.models

RNG = np.random.default_rng(0)


class Transformer(nn.Module):
    @nn.compact
    def __call__(self, tokens):
        x = nn.Embed(20, 16)(tokens)
        attention = nn.SelfAttention(2, dropout_rate=0.1, deterministic=False)
        x += attention(nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens))
        x += nn.Dense(16)(nn.gelu(nn.Dense(32)(nn.RMSNorm()(x))))
        return nn.Dense(5)(x[:, -1])


class Cnn(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.BatchNorm(use_running_average=False)(nn.Conv(8, (3, 3), use_bias=False)(x))
        x = nn.Conv(8, (3, 3), 2, feature_group_count=4)(nn.max_pool(nn.relu(x), (2, 2), (2, 2)))
        return nn.Dense(5)(nn.avg_pool(x, (2, 2)).reshape(len(x), -1))


@pytest.mark.parametrize(
    ("model", "x"),
    [(Transformer(), RNG.integers(0, 20, (8, 6))), (Cnn(), RNG.random((8, 8, 8, 3), np.float32))],
    ids=["transformer", "cnn"],
)
def test_ten_steps_match_in_loss(model, x):
    labels, optimiser, key = np.arange(8) % 5, optax.adam(1e-2), jax.random.key(0)
    start = jax.jit(model.init)(key, x)

    def loss_of(params, rest, key):
        variables, rngs = {"params": params, **rest}, {"dropout": key}
        logits, rest = model.apply(variables, x, rngs=rngs, mutable=["batch_stats"])
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean(), rest

    def step(params, rest, state, key):
        key, now = jax.random.split(key)
        (loss, rest), gradients = jax.value_and_grad(loss_of, has_aux=True)(params, rest, now)
        updates, state = optimiser.update(gradients, state)
        return loss, (optax.apply_updates(params, updates), rest, state, key)

    def losses(step):
        rest = {name: item for name, item in start.items() if name != "params"}
        state = (start["params"], rest, optimiser.init(start["params"]), key)
        for _ in range(10):
            loss, state = step(*state)
            yield loss

    expected = list(losses(jax.jit(step)))
    assert expected[-1] < expected[0] * 0.7
    for backend in ("xla", "reference"):
        np.testing.assert_allclose(list(losses(jit(step, backend=backend))), expected, rtol=1e-4)
