"""How to make a random, valid use of each op. A use that the builder refuses is just dropped."""

from conformance_tests.fuzzing.choices import Usages
from conformance_tests.fuzzing.usages import (
    control,
    elementwise,
    indexing,
    layers,
    linear,
    movement,
    reductions,
    sources,
)

GROUPS: dict[str, Usages] = {
    module.__name__.rpartition(".")[2]: module.USAGES
    for module in (control, elementwise, indexing, layers, linear, movement, reductions, sources)
}
USAGES: Usages = {op: usage for group in GROUPS.values() for op, usage in group.items()}
