"""Calls, loops, branches, tuples and tokens."""

from typing import Any

import compute_api as ca
from compute_bridges.stablehlo.op import InexpressibleError, Op, Rule, Values
from compute_bridges.stablehlo.rules.elementwise import apply
from compute_bridges.stablehlo.rules.reductions import top_k


def _unchanged(op: Op, *operands: ca.Value) -> Values:
    return operands


def _top_k(op: Op, x: ca.Value) -> Values:
    if "largest = false" in str(op.attribute("mhlo.attributes")):
        raise InexpressibleError("@mhlo.topk of the smallest elements")
    return top_k(op, x)


# What JAX and XLA leave in a module: hints on placement, and ops that StableHLO lacks.
_USUAL_CUSTOM_CALLS: dict[str, Rule] = {
    "LayoutConstraint": _unchanged,
    "Sharding": _unchanged,
    "annotate_device_placement": _unchanged,
    "cpu_digamma_ffi": lambda op, x: apply("digamma", op, x),
    "cpu_lgamma_ffi": lambda op, x: apply("lgamma", op, x),
    "mhlo.erf": lambda op, x: apply("erf", op, x),
    "mhlo.tan": lambda op, x: apply("tan", op, x),
    "mhlo.topk": _top_k,
}


def _custom_call(op: Op, *operands: ca.Value) -> Any:
    target = op.value("call_target_name")
    if target in op.importer.custom_calls:
        results = op.importer.custom_calls[target](op.f, *operands)
        return () if results is None else results
    if target not in _USUAL_CUSTOM_CALLS or len(operands) != 1:
        raise InexpressibleError(f"@{target}")
    return _USUAL_CUSTOM_CALLS[target](op, *operands)


def _while(op: Op, *state: ca.Value) -> Values:
    condition, body = op.region(0), op.region(1)
    if state:
        return op.f.while_loop(lambda f, *state: condition(f, *state)[0], body, *state)
    # It carries only tokens, and our loop needs some state.
    return op.f.while_loop(lambda f, x: condition(f)[0], lambda f, x: (x, *body(f)), False)[1:]


def _case(op: Op, index: ca.Value) -> Values:
    return op.f.switch(index, [op.region(i) for i in range(len(op.operation.regions))])


def _tuple_element(op: Op, *flat: ca.Value) -> Values:
    kind = op.operation.operands[0].type
    start = sum(len(op.importer.shapes(kind.get_type(i)) or ()) for i in range(op.value("index")))
    return flat[start : start + len(op.shapes)]


def _barrier(op: Op, *operands: ca.Value) -> Any:
    return op.f.optimization_barrier(*operands) if operands else ()


def _outfeed(op: Op, *operands: ca.Value) -> Values:
    if "outfeed" not in op.importer.custom_calls:
        raise InexpressibleError("with no entry 'outfeed' in custom_calls")
    op.importer.custom_calls["outfeed"](op.f, *operands)
    return ()


def _if(op: Op, predicate: ca.Value) -> Values:
    return op.f.cond(predicate, op.region(0), op.region(1))


RULES: dict[str, Rule] = {
    "func.call": lambda op, *operands: op.importer.call(op.f, op.value("callee"), operands),
    "sdy.reshard": _unchanged,
    "sdy.sharding_constraint": _unchanged,
    "stablehlo.after_all": _unchanged,
    "stablehlo.case": _case,
    "stablehlo.composite": lambda op, *operands: op.importer.call(
        op.f, op.value("decomposition"), operands
    ),
    "stablehlo.create_token": _unchanged,
    "stablehlo.custom_call": _custom_call,
    "stablehlo.get_tuple_element": _tuple_element,
    "stablehlo.if": _if,
    "stablehlo.optimization_barrier": _barrier,
    "stablehlo.outfeed": _outfeed,
    "stablehlo.tuple": _unchanged,
    "stablehlo.while": _while,
}
