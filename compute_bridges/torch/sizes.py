"""PyTorch's symbolic sizes as the sizes of named axes."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from torch import SymInt

from compute_api.named_sizes import larger, named_size, smaller

# By the name of SymPy's class, or of PyTorch's own.
_OPERATORS: dict[str, Callable[[Any, Any], int]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "Pow": lambda base, power: math.prod([base] * _positive(power)),
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "Max": larger,
    "Min": smaller,
}


def as_size(size: Any) -> int:
    """An int as it is, and a `SymInt` as arithmetic on axes with the names of its symbols."""
    return _converted(size.node.expr) if isinstance(size, SymInt) else int(size)


def _converted(expression: Any) -> Any:
    if expression.is_Integer:
        return int(expression)
    if expression.is_Symbol:
        return named_size(expression.name)
    if (combine := _OPERATORS.get(type(expression).__name__)) is None:
        raise NotImplementedError(f"no named axis has the size {expression}")
    return functools.reduce(combine, map(_converted, expression.args))


def _positive(power: int) -> int:
    if power < 1:
        raise NotImplementedError(f"no named axis has a size to the power {power}")
    return power
