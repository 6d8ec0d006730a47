"""The table of decompositions. Each takes and returns tensors, just as its op does."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table

from compute_bridges.torch.lowerings.table import Lowering, look_up, qualified

_OURS: dict[str, Callable[..., Any]] = {}


def decomposes(names: str) -> Callable[[Lowering], Lowering]:
    """Registers a decomposition for `names`, which are written as for `lowers`."""

    def register(decomposition: Lowering) -> Lowering:
        _OURS.update(dict.fromkeys(qualified(names), decomposition))
        return decomposition

    return register


def find_decomposition(op: Any) -> Callable[..., Any] | None:
    """Ours, or else PyTorch's in Python, or else its composite kernel in C++."""
    found: Callable[..., Any] | None = look_up(_OURS, op) or decomposition_table.get(op)
    return found or (op.decompose if op._can_decompose() else None)


def gradients(forward: Callable[..., Any], grad: Any, *inputs: Tensor) -> Sequence[Tensor]:
    """Has autograd take `grad` back through a decomposition, for an op's backward kernel."""
    with torch.enable_grad():
        leaves = [x.detach().requires_grad_() for x in inputs]
        results: Sequence[Tensor] = torch.autograd.grad(
            forward(*leaves), leaves, grad, materialize_grads=True
        )
    return results
