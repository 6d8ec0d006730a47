"""ATen ops in terms of other ATen ops: PyTorch's own decompositions, and those that it lacks."""

from compute_bridges.torch.decompositions import (  # noqa: F401 (Each adds to the table.)
    experts,
    fused_layers,
    indexing,
    linear,
    lists,
    ordering,
    sampling,
    special,
)
from compute_bridges.torch.decompositions.table import find_decomposition

__all__ = ["find_decomposition"]
