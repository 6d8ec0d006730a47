"""How to make a random, valid use of each op. A use that the builder refuses is just dropped."""

import compute_api as ca
from compute_api.value import is_value
from conformance_tests.usages import (
    control,
    elementwise,
    indexing,
    layers,
    linear,
    movement,
    reductions,
    sources,
)
from conformance_tests.usages.choices import Choices, UnfitError, Usages

GROUPS: dict[str, Usages] = {
    module.__name__.rpartition(".")[2]: module.USAGES
    for module in (control, elementwise, indexing, layers, linear, movement, reductions, sources)
}
USAGES: Usages = {op: usage for group in GROUPS.values() for op, usage in group.items()}


def add_op(c: Choices, x: ca.Value) -> list[ca.Value]:
    """Adds a use of `c.op` on `x`, or raises `UnfitError`."""
    usage = USAGES[c.op]
    if x.rank not in usage.ranks or x.dtype not in ca.OPS[c.op].dtypes:
        raise UnfitError
    try:
        results = usage.add(c, x)
    except (ca.ShapeError, ca.DTypeError, ca.ArgumentError) as error:
        raise UnfitError(str(error)) from error
    return [results] if is_value(results) else list(results)
