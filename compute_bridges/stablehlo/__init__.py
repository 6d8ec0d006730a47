"""StableHLO in and out."""

from compute_bridges.stablehlo.exporting import export, serialize
from compute_bridges.stablehlo.loading import Module, load

__all__ = ["Module", "export", "load", "serialize"]
