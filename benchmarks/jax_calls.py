"""The cost of one call through the JAX bridge."""

from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from benchmarks.harness import Row
from benchmarks.overhead import CALLS, repeated
from compute_bridges.jax import jit
from xla_backend import XlaBackend


def layers(parameters: dict[str, Any], x: Any) -> Any:
    for layer in parameters.values():
        x = jax.nn.relu(x @ layer["w"] + layer["b"])
    return x


def rows(backend: XlaBackend) -> Iterator[Row]:
    host = np.linspace(-1, 1, 16, dtype=np.float32).reshape(4, 4)
    x = jax.device_put(host, backend.jax_device)
    parameters = {f"layer{i}": {"w": x + i, "b": x[0]} for i in range(4)}
    for name, (function, *arguments) in {
        "two arrays": (lambda x, y: x + y, x, x),
        "two host arrays": (lambda x, y: x + y, host, host),
        "a tree of nine arrays": (layers, parameters, x),
    }.items():
        contenders = {
            "jax.jit": repeated(jax.jit(function), *arguments),
            "the bridge": repeated(jit(function, backend=backend), *arguments),
        }
        yield Row(f"One call of a JAX function, on {name}", contenders, per_call=CALLS)
