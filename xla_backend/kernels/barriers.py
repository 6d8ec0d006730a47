"""Barriers. A `scheduling_barrier` takes its default body, an `optimization_barrier`."""

from jax import Array, lax


def optimization_barrier(*operands: Array) -> tuple[Array, ...]:
    return tuple(lax.optimization_barrier(operands))


KERNELS = {"optimization_barrier": optimization_barrier}
