"""Runs JAX functions on any backend: `jit` stands in for `jax.jit`."""

from compute_bridges.jax.jitting import Jitted, jit

__all__ = ["Jitted", "jit"]
