"""Lowers a whole program through `jax.lax` to StableHLO, and compiles it once with XLA."""

from xla_backend.backend import XlaBackend
from xla_backend.executable import XlaExecutable

__all__ = ["XlaBackend", "XlaExecutable"]
