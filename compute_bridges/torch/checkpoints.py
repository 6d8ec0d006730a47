"""A random op in a checkpoint runs again in the backward pass, and must draw the same numbers."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._prims import rng_prims

from compute_bridges.torch.tensors import Unsupported
from compute_bridges.torch.tracing import Tracer


def _run_and_save(tracer: Tracer, op: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """The state is ours and not that of PyTorch's generator: only `_run_again` reads it."""
    if tracer.random_state is None:
        raise Unsupported("it is random, and inside a branch or a loop")
    state = torch.empty(tracer.random_state.dims, dtype=torch.uint32)
    tracer.bind(state, tracer.random_state)
    return state, tracer.apply(op, arguments, keywords)


def _run_again(tracer: Tracer, state: Tensor, op: Any, /, *arguments: Any, **keywords: Any) -> Any:
    following, tracer.random_state = tracer.random_state, tracer.value(state)
    try:
        return tracer.apply(op, arguments, keywords)
    finally:
        tracer.random_state = following


REPLAYS: dict[Any, Callable[..., Any]] = {
    rng_prims.run_and_save_rng_state: _run_and_save,
    rng_prims.run_with_rng_state: _run_again,
}
