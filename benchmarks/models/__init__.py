"""Whole networks with seeded weights, through `Function` and both bridges, beside the peers."""

import functools
from collections.abc import Collection
from typing import Any

from benchmarks.contenders import (
    EAGER,
    INDUCTOR,
    JAX,
    JAX_BRIDGE,
    ONNX,
    OURS,
    TORCH_BRIDGE,
    is_installed,
)
from benchmarks.harness import Row, Viewed
from benchmarks.models import ceiling, language, runners, vision
from benchmarks.models.model import Model
from compute_bridges.jax import jit
from xla_backend import XlaBackend

CASES = {model.name: model for model in [*language.MODELS, *vision.MODELS]}
_BUDGET_SECONDS = 2.5
_TRAINING_NOTE = "For a training step, ours is the JAX bridge's program, called on buffers."


def row(name: str, backend: XlaBackend, contenders: Collection[str]) -> Row:
    model, device = CASES[name], backend.jax_device
    calls, notes = {OURS: runners.ours(model, backend)}, [model.note, _TRAINING_NOTE * model.trains]
    if JAX_BRIDGE in contenders:
        calls[JAX_BRIDGE] = runners.in_jax(model, device, functools.partial(jit, backend=backend))
    if JAX in contenders:
        calls[JAX] = runners.in_jax(model, device)
    if is_installed("torch"):
        if {TORCH_BRIDGE, EAGER, INDUCTOR, ONNX} & set(contenders):
            calls |= _through_torch(model, backend, contenders)
    elif ONNX in contenders:
        notes.append("ONNX Runtime is left out: PyTorch, which exports to it, is not installed.")
    rate = ceiling.best_rate(device, with_torch=EAGER in contenders)
    return Row(
        name,
        calls,
        budget=_BUDGET_SECONDS,
        note=" ".join(filter(None, notes)),
        floor=ceiling.flops(runners.program(model)) / rate,
    )


def _through_torch(
    model: Model, backend: XlaBackend, contenders: Collection[str]
) -> dict[str, Viewed]:
    import torch

    from benchmarks.models.torch_runners import Network, in_onnx, in_torch

    torch.compiler.reset()  # Or else each row counts as one more recompilation of `Network`.
    network = Network(model)
    options: dict[str, dict[str, Any]] = {
        TORCH_BRIDGE: {"backend": "compute", "options": {"backend": backend}},
        EAGER: {},
        INDUCTOR: {"backend": "inductor"},
    }
    calls = {k: in_torch(model, network, **each) for k, each in options.items() if k in contenders}
    if ONNX in contenders and not model.trains:
        calls[ONNX] = in_onnx(model, network)
    return calls
