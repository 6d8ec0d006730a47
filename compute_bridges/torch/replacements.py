"""Calls in Dynamo's graph that must be replaced before AOTAutograd takes them apart."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from compute_bridges.torch import whole_ops


def replace_calls(graph: torch.fx.GraphModule) -> None:
    """Changes `graph` in place."""
    for node in graph.graph.nodes:
        if node.op == "call_function":
            node.target = _REPLACEMENTS.get(node.target, node.target)
    graph.recompile()


def _interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    *others: Any,
    **options: Any,
) -> Tensor:
    """A linear mode copies an axis that keeps its size. PyTorch's decomposition would blur it."""
    if scale_factor is not None and mode.endswith("linear"):
        sizes = input.shape[2:]
        is_one = not isinstance(scale_factor, (list, tuple))
        factors = [scale_factor] * len(sizes) if is_one else scale_factor
        scale_factor = [
            1.0 if 1 < factor < 2 and count * factor < count + 1 else factor
            for count, factor in zip(sizes, factors, strict=True)
        ]
    return functional.interpolate(input, size, scale_factor, mode, *others, **options)


_REPLACEMENTS = {
    torch.rms_norm: whole_ops.rms_norm,
    functional.interpolate: _interpolate,
    functional.rms_norm: whole_ops.rms_norm,
    functional.scaled_dot_product_attention: whole_ops.attention,
}
