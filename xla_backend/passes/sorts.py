"""Recognises a `sort_by` that only orders by its first operand, as imported StableHLO has it."""

import functools
import math
from collections.abc import Hashable

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType
from compute_api.ops.compare import total_order_key
from compute_api.ops.ordering import take_along
from compute_api.program import Node, Program, Var
from xla_backend.passes.editing import Editor, Replacement, edit, holds

_MOST_COMPARATOR_NODES = 32


def recognise_sorts(program: Program) -> Program:
    """`program`, with `sort` and `argsort` in place of the usual comparators."""
    return edit(program, _recognise, {"sort_by"}) if holds(program, {"sort_by"}) else program


def _recognise(f: Editor, node: Node) -> Replacement:
    comparator, axis = node.regions[0].program, node.attributes["axis"]
    key = f.value(node.operands[0])
    if len(comparator.nodes) > _MOST_COMPARATOR_NODES or not key.shape.size:
        return None
    descending = _usual_comparators(key.dtype).get(_formula(comparator))
    if descending is None:
        return None
    if key.dtype in dtypes.FLOAT:
        key = _with_tied_zeros(f, key)
    elif len(node.operands) == 1:
        return f.sort(key, axis=axis, descending=descending)
    order = f.argsort(key, axis=axis, descending=descending)

    def in_order(var: Var) -> ca.Value:
        source = f.producers.get(var)
        is_places = source and source.op == "iota" and source.attributes["axis"] == axis
        if is_places and var.shape.dtype in (dtypes.int32, dtypes.int64):
            return f.convert(order, dtype=var.shape.dtype)
        return take_along(f, f.value(var), order, axis)

    return [in_order(var) for var in node.operands]


def _with_tied_zeros(f: ca.Function, x: ca.Value) -> ca.Value:
    return f.where(x == 0, 0, x)


@functools.cache
def _usual_comparators(dtype: DType) -> dict[Hashable, bool]:
    """The formula of each, and whether it sorts in descending order.

    A plain `<` on floats is none of them: it is no order once there is a NaN.
    """
    f = ca.Builder()
    a, b = (f.parameter(name, ca.Shape(dtype)) for name in "ab")
    if dtype in dtypes.FLOAT:  # As JAX writes it: the zeros tie, and every NaN is the greatest.
        a, b = (
            total_order_key(f, f.where(x != x, math.nan, _with_tied_zeros(f, x))) for x in (a, b)
        )
    elif dtype not in dtypes.INTEGER:
        return {}
    tests = ((a < b, False), (b > a, False), (a > b, True), (b < a, True))
    return {_formula(f.build(test)): descending for test, descending in tests}


def _formula(program: Program) -> Hashable:
    """What is equal for programs that compute their result by the same steps."""
    formulas: dict[Var, Hashable] = {var: i for i, var in enumerate(program.parameters)}
    for node in program.nodes:
        if node.op == "constant":
            details: Hashable = node.attributes["value"].tobytes()
        else:
            details = tuple(node.attributes.items())
        # A frozenset keeps its hash, so a value that is read often is not walked each time.
        formula = frozenset({(node.op, details, *[formulas[var] for var in node.operands])})
        formulas.update(dict.fromkeys(node.results, formula))
    return formulas[program.outputs[0]]
