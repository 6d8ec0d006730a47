"""What the guards cost where no fault can occur."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

import common
import compute_api as ca
import embed
from benchmarks.harness import Row
from benchmarks.models.language import sentences
from benchmarks.unguarded import Unguarded
from networks import bert
from xla_backend import XlaBackend

# Each in our ops, and in plain JAX.
CODE: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "softmax": (lambda f, x, w: f.softmax(x), lambda x, w: jax.nn.softmax(x)),
    "layer_norm": (
        lambda f, x, w: f.layer_norm(x, w, w),
        lambda x, w: (x - x.mean(1)[:, None]) * jax.lax.rsqrt(x.var(1) + 1e-5)[:, None] * w + w,
    ),
    "an elementwise chain": (
        lambda f, x, w: f.tanh(x * 0.5 + w) / 3 + f.log(x * x + 1),
        lambda x, w: jax.numpy.tanh(x * 0.5 + w) / 3 + jax.numpy.log(x * x + 1),
    ),
    "reduce_max": (lambda f, x, w: f.reduce_max(x, axes=1), lambda x, w: x.max(1)),
}


def waited(function: Callable[..., Any], *arguments: Any) -> Any:
    result = function(*arguments)
    return result.wait() if isinstance(result, ca.Buffer) else result.block_until_ready()


def rows(backend: XlaBackend) -> Iterator[Row]:
    backends = {
        "guarded": XlaBackend(backend.device, tune=False),
        "unguarded": Unguarded(backend.device),
        "tuned": backend,
    }
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal(dims, np.float32) for dims in [(4096, 1024), (1024,)]]
    buffers = [backend.buffer(x) for x in arrays]
    for name, (ours, plain) in CODE.items():
        jitted: dict[str, Any] = {k: ca.jit(ours, backend=each) for k, each in backends.items()}
        calls = {k: functools.partial(waited, run, *buffers) for k, run in jitted.items()}
        calls["jax.jit"] = functools.partial(waited, jax.jit(plain), *[x.native for x in buffers])
        yield Row(f"{name}, 4096 x 1024", calls)

    config, weights = embed.load(common.ModelFiles(embed.MODEL))
    encoders = {name: bert.Encoder(config, weights, each) for name, each in backends.items()}
    inputs = sentences(8, 128)
    calls = {name: functools.partial(encoder, *inputs) for name, encoder in encoders.items()}
    yield Row("MiniLM, 8 x 128 tokens", calls)
