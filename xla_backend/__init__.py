"""Lowers a whole program through `jax.lax` to StableHLO, and compiles it once with XLA."""

from xla_backend.backend import XlaBackend, XlaExecutable

__all__ = ["XlaBackend", "XlaExecutable"]
