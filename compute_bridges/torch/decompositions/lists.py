"""The `_foreach` ops of the optimisers, which apply one op to each of a list of tensors."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from compute_bridges.torch.decompositions.table import decomposes

_SAME_NAME = (
    "abs add clamp_max clamp_min copy div exp lerp log mul neg pow reciprocal rsqrt sign sqrt sub"
)
_OPS: dict[str, Callable[..., Tensor]] = {
    **{name: getattr(torch.ops.aten, name) for name in _SAME_NAME.split()},
    "addcdiv": lambda x, y, z, value=1: x + value * y / z,
    "addcmul": lambda x, y, z, value=1: x + value * y * z,
    "maximum": torch.clamp_min,
    "minimum": torch.clamp_max,
    "norm": lambda x, order=2, dtype=None: torch.linalg.vector_norm(x, order, dtype=dtype),
}


def _register(name: str, op: Callable[..., Tensor]) -> None:
    @decomposes(f"_foreach_{name}")
    def for_each(*arguments: Any, **keywords: Any) -> Any:
        if name.startswith("addc") and isinstance(arguments[-1], Tensor):
            arguments = (*arguments[:-1], list(arguments[-1].unbind()))  # One factor for each.
        count = next(len(x) for x in arguments if isinstance(x, list))
        columns = [x if isinstance(x, list) else [x] * count for x in arguments]
        return [op(*row, **keywords) for row in zip(*columns, strict=True)]


for _name, _op in _OPS.items():
    _register(_name, _op)
