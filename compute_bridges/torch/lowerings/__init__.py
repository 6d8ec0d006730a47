"""The ATen ops that are written directly in ours, by family."""

from compute_bridges.torch.lowerings import (  # noqa: F401 (Each adds to the table.)
    assertions,
    attention,
    binary,
    convolution,
    fourier,
    indexing,
    linear,
    norms,
    ordering,
    pools,
    random,
    reductions,
    resampling,
    shaping,
    slicing,
    sources,
    unary,
)
from compute_bridges.torch.lowerings.table import Call, find_lowering

__all__ = ["Call", "find_lowering"]
