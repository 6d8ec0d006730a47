"""Drops elementwise ops that give back an operand, and works out those on constant scalars.

Frameworks leave both in their graphs: `maximum(x, -inf)` in a softmax, `sqrt(depth)` in attention.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from compute_api import dtypes
from compute_api.program import Node, Var
from xla_backend.passes.editing import Editor, Replacement, Rule

_PLAIN = dtypes.WIDE_FLOAT | {dtypes.bool_, dtypes.int32, dtypes.int64}

COMPARISONS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name)
    for name in ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
}
# IEEE 754 fixes every bit of these, so NumPy gives what any backend would.
_EXACT: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "sqrt": np.sqrt,
    **COMPARISONS,
}
# For each op, the operand that leaves the other as it is.
_NEUTRAL: dict[str, float] = {
    "add": 0,
    "sub": 0,
    "mul": 1,
    "div": 1,
    "maximum": -math.inf,
    "minimum": math.inf,
    "logical_and": True,
    "logical_or": False,
    "bitwise_and": True,
    "bitwise_or": False,
}


def number_in(f: Editor, var: Var) -> Any:
    """The Python number that fills `var`, if it is a constant scalar or a broadcast of one."""
    node = f.producers.get(var)
    if node and node.op == "broadcast_in_dim":
        node = f.producers.get(node.operands[0])
    if node and node.op == "constant" and var.shape.dtype in _PLAIN:
        value = node.attributes["value"]
        return value.item() if value.size == 1 else None
    return None


def _elementwise(f: Editor, node: Node) -> Replacement:
    numbers = [number_in(f, var) for var in node.operands]
    if None not in numbers and node.op in _EXACT:
        return _folded(f, node, numbers)
    if node.op not in _NEUTRAL:
        return None
    if node.op.startswith("bitwise") and node.results[0].shape.dtype != dtypes.bool_:
        return None
    for side in (1,) if node.op in ("sub", "div") else (1, 0):
        if numbers[side] == _NEUTRAL[node.op] and not _changes_zeros(node.op, numbers[side]):
            return f.value(node.operands[1 - side])
    return None


def _changes_zeros(op: str, number: float) -> bool:
    """Programs write `x + 0.0` to turn -0 into +0."""
    if op not in ("add", "sub") or not isinstance(number, float):
        return False
    return (math.copysign(1, number) > 0) == (op == "add")


def _folded(f: Editor, node: Node, numbers: list[float]) -> Replacement:
    dtype = node.operands[0].shape.dtype
    if dtype not in dtypes.WIDE_FLOAT or node.attributes.get("total_order"):
        return None
    with np.errstate(all="ignore"):
        result = _EXACT[node.op](*[np.array(number, dtype) for number in numbers])
    # The bits of a NaN, and what becomes of a subnormal, are the backend's own business.
    if not all(x == 0 or abs(x) >= np.finfo(dtype).tiny for x in (*numbers, result)):
        return None
    return f.full(np.array(result), shape=node.results[0].shape)


def _convert(f: Editor, node: Node) -> Replacement:
    number, shape = number_in(f, node.operands[0]), node.results[0].shape
    if number is None or shape.dtype not in dtypes.WIDE_FLOAT:
        return None
    if number != 0 and not 2**-24 <= abs(number) <= 2**24:
        return None
    return f.full(np.array(number, shape.dtype), shape=shape)


def _where(f: Editor, node: Node) -> Replacement:
    condition, on_true, on_false = (number_in(f, var) for var in node.operands)
    if condition is not None:
        return f.value(node.operands[1 if condition else 2])
    return f.value(node.operands[0]) if on_true is True and on_false is False else None


RULES: dict[str, Rule] = {
    **dict.fromkeys([*_EXACT, *_NEUTRAL], _elementwise),
    "convert": _convert,
    "where": _where,
}
