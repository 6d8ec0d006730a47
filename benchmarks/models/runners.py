"""Turns a `Model` into a call through `Function` or JAX. The first call traces and compiles."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

import compute_api as ca
from benchmarks.harness import Viewed
from benchmarks.models.jax_layers import JaxLayers
from benchmarks.models.model import RATE, Model
from benchmarks.models.our_layers import OurLayers
from compute_bridges.jax import jit


def ours(model: Model, backend: ca.Backend) -> Viewed:
    arguments = _arguments(model, backend.buffer)
    if not model.trains:
        return _runner(model, _our_jit(model, backend), arguments, ca.Buffer.wait)
    # `Function` takes no gradients, so a training step is the program that JAX's step becomes.
    compiled = functools.cache(lambda: backend.compile(program(model)))
    leaves = jax.tree.leaves(arguments)
    return _runner(model, lambda: compiled()(*leaves), [], ca.Buffer.wait)


def in_jax(model: Model, device: Any, jit: Callable[..., Any] = jax.jit) -> Viewed:
    call = jit(_jax_code(model), donate_argnums=1 if model.cache else ())
    arguments = _arguments(model, lambda x: jax.device_put(x, device).block_until_ready())
    return _runner(model, call, arguments, lambda x: x.block_until_ready())


def program(model: Model) -> ca.Program:
    """What `ours` runs."""
    arguments = [
        {name: np.broadcast_to(np.float32(0), x.dims) for name, x in model.weights.items()},
        *([model.cache()] if model.cache else []),
        *model.inputs(),
    ]
    return (jit(_jax_code(model)) if model.trains else _our_jit(model, None)).program(*arguments)


def changes(model: Model, results: Sequence[Any]) -> list[Any]:
    """A training step's loss, then how far it moved each weight, so that the gradients show."""
    old = dict(model.drawn())
    return [results[0], *[x - old[name] for name, x in zip(sorted(old), results[1:], strict=True)]]


def _our_jit(model: Model, backend: ca.Backend | None) -> Any:
    code = model.ours or (lambda f, w, *inputs: model.network(OurLayers(f, w), *inputs))
    # Named parameters take the quick way through `ca.jit`, as the examples' functions do.
    if model.cache:
        return ca.jit(
            lambda f, w, cache, x, y: code(f, w, cache, x, y), backend=backend, donate="cache"
        )
    if len(model.inputs()) == 2:
        return ca.jit(lambda f, w, x, y: code(f, w, x, y), backend=backend)
    return ca.jit(lambda f, w, x: code(f, w, x), backend=backend)


def _jax_code(model: Model) -> Callable[..., Any]:
    def forward(w: Any, *inputs: Any) -> Any:
        return model.network(JaxLayers(w), *inputs)

    def step(w: Any, *inputs: Any) -> Any:
        loss, gradients = jax.value_and_grad(forward)(w, *inputs)
        return loss, *[w[name] - RATE * gradients[name] for name in sorted(w)]

    return step if model.trains else forward


def _arguments(model: Model, put: Callable[[Any], Any]) -> list[Any]:
    weights = {name: put(array) for name, array in model.drawn()}
    cache = [jax.tree.map(put, model.cache())] if model.cache else []
    return [weights, *cache, *map(put, model.inputs())]


def _runner(
    model: Model, call: Callable[..., Any], arguments: list[Any], wait: Callable[[Any], Any]
) -> Viewed:
    def decode() -> Any:
        logits, arguments[1] = call(*arguments)
        return [wait(logits)]

    if model.trains:
        return Viewed(
            lambda: [wait(x) for x in call(*arguments)],
            lambda results: changes(model, [np.asarray(x) for x in results]),
        )
    return Viewed(decode if model.cache else lambda: [wait(call(*arguments))], list)
