"""Loops, branches and barriers. A `call` takes its default body, and is inlined."""

from jax import Array, lax

import compute_api as ca

Arrays = tuple[Array, ...]


def while_loop(*state: Array, condition: ca.BoundRegion, body: ca.BoundRegion) -> Arrays:
    return lax.while_loop(lambda s: condition(*s)[0], lambda s: body(*s), state)


def cond(
    predicate: Array, *operands: Array, on_true: ca.BoundRegion, on_false: ca.BoundRegion
) -> Arrays:
    return tuple(lax.cond(predicate, on_true, on_false, *operands))


def optimization_barrier(*operands: Array) -> Arrays:
    return tuple(lax.optimization_barrier(operands))


KERNELS = {"cond": cond, "optimization_barrier": optimization_barrier, "while_loop": while_loop}
