"""Which regions XLA can run inside a sort or a scatter."""

from typing import Any

import compute_api as ca

# These lower to straight code on scalars. Others may lower to branches or to small arrays, and
# with those in a comparator XLA aborts the process.
STRAIGHT_OPS = frozenset(
    {"abs", "add", "div", "maximum", "minimum", "mul", "neg", "rem", "sub"}
    | {"equal", "greater", "greater_equal", "less", "less_equal", "not_equal", "where"}
    | {"bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor"}
    | {"shift_left", "shift_right_arithmetic", "shift_right_logical"}
    | {"bitcast", "complex", "convert", "imag", "is_nan", "real"}
    | {"constant", "optimization_barrier"}
)


def stands_alone(region: ca.Region[Any] | ca.BoundRegion) -> bool:
    """Whether `region` is straight code on scalars, and uses no outer value."""
    return not region.captures and all(
        node.op in STRAIGHT_OPS and not any(var.shape.rank for var in node.results)
        for node in region.program.nodes
    )
