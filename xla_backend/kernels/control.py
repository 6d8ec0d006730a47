"""Loops and branches. A `call` takes its default body, and is inlined."""

from collections.abc import Sequence

from jax import Array, lax

import compute_api as ca

Arrays = tuple[Array, ...]


def while_loop(*state: Array, condition: ca.BoundRegion, body: ca.BoundRegion) -> Arrays:
    return lax.while_loop(lambda s: condition(*s)[0], lambda s: body(*s), state)


def cond(
    predicate: Array, *operands: Array, on_true: ca.BoundRegion, on_false: ca.BoundRegion
) -> Arrays:
    return tuple(lax.cond(predicate, on_true, on_false, *operands))


def switch(index: Array, *operands: Array, branches: Sequence[ca.BoundRegion]) -> Arrays:
    return tuple(lax.switch(index, branches, *operands))


KERNELS = {"cond": cond, "switch": switch, "while_loop": while_loop}
