"""Calls, loops and branches."""

from collections.abc import Sequence

import compute_api as ca
from compute_api.dtypes import HostArray

Arrays = tuple[HostArray, ...]


def call(*operands: HostArray, body: ca.BoundRegion) -> Arrays:
    return body(*operands)


def while_loop(*state: HostArray, condition: ca.BoundRegion, body: ca.BoundRegion) -> Arrays:
    while condition(*state)[0]:
        state = body(*state)
    return state


def cond(
    predicate: HostArray, *operands: HostArray, on_true: ca.BoundRegion, on_false: ca.BoundRegion
) -> Arrays:
    return on_true(*operands) if predicate else on_false(*operands)


def switch(index: HostArray, *operands: HostArray, branches: Sequence[ca.BoundRegion]) -> Arrays:
    return branches[int(index)](*operands)


KERNELS = {"call": call, "cond": cond, "switch": switch, "while_loop": while_loop}
