"""From a jaxpr to a `Program`, by way of JAX's own lowering to StableHLO.

That lowering holds the meaning of every primitive, so it is not written again here. Only the
primitives in `high_level.py` go round it, as custom calls.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Primitive, Var, jaxpr_as_fun
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

import compute_api as ca
from compute_bridges.jax.high_level import rule_for
from compute_bridges.stablehlo import Module

# JAX would turn a large array that an inner function closes over into one more argument.
_WITH_CONSTANTS = mlir.LoweringParameters(hoist_constants_as_args=False)

_marked = Primitive("compute_op")
_marked.multiple_results = True
_marked.def_abstract_eval(lambda *operands, target, results: results)


def _lower_marked(context: Any, *operands: Any, target: str, results: Any) -> Any:
    types = [ir.RankedTensorType.get(x.shape, mlir.dtype_to_ir_type(x.dtype)) for x in results]
    return stablehlo.CustomCallOp(types, list(operands), target).results


mlir.register_lowering(_marked, _lower_marked)


def to_program(closed: Any, name: str, names: Sequence[str]) -> ca.Program:
    """The program of a closed jaxpr. Its parameters, `names`, are the consts, then the inputs.

    For each `jax.Ref` among those it takes the array inside, and also returns the new one.
    """
    rules: dict[str, Callable[..., Any]] = {}
    jaxpr, count = _Marker(rules).mark(closed.jaxpr), len(closed.consts)
    avals = [*map(jax.typeof, closed.consts), *closed.in_avals]
    refs = [i for i, aval in enumerate(avals) if isinstance(aval, jax.ref.AbstractRef)]

    def flat(*arrays: Any) -> Any:
        inputs = [jax.new_ref(x) if i in refs else x for i, x in enumerate(arrays)]
        results = jaxpr_as_fun(ClosedJaxpr(jaxpr, inputs[:count]))(*inputs[count:])
        return results, [jax.freeze(inputs[i]) for i in refs]

    avals = [aval.inner_aval if i in refs else aval for i, aval in enumerate(avals)]
    # The CPU's lowering, whichever device runs it, so that the answer is the same on all.
    traced = jax.jit(flat, keep_unused=True).trace(*avals)
    lowered = traced.lower(lowering_platforms=("cpu",), _private_parameters=_WITH_CONSTANTS)
    module, f = Module(lowered.compiler_ir(), name=name), ca.Builder(name)
    values = [f.parameter(*pair) for pair in zip(names, module.parameters, strict=True)]
    return f.build(*module.replay(f, *values, custom_calls=rules))


class _Marker:
    """Puts a custom call in place of each primitive that has a rule, and notes the rule."""

    def __init__(self, rules: dict[str, Callable[..., Any]]) -> None:
        self._rules = rules
        self._done: dict[int, Any] = {}  # One function that is called often stays one function.

    def mark(self, jaxpr: Any) -> Any:
        producers = {var: equation for equation in jaxpr.eqns for var in equation.outvars}

        def producer(atom: Any) -> JaxprEqn | None:
            return producers.get(atom) if isinstance(atom, Var) else None

        equations = [self._equation(x, rule_for(x, producer)) for x in jaxpr.eqns]
        is_same = all(new is old for new, old in zip(equations, jaxpr.eqns, strict=True))
        return jaxpr if is_same else jaxpr.replace(eqns=equations)

    def _equation(self, equation: JaxprEqn, rule: Callable[..., Any] | None) -> Any:
        if rule:
            target = f"compute.{len(self._rules)}"
            self._rules[target] = rule
            results = tuple(var.aval for var in equation.outvars)
            return equation.replace(
                primitive=_marked, params={"target": target, "results": results}
            )
        params = {name: self._param(item) for name, item in equation.params.items()}
        is_same = all(params[name] is item for name, item in equation.params.items())
        return equation if is_same else equation.replace(params=params)

    def _param(self, item: Any) -> Any:
        if isinstance(item, tuple):  # A linear solve keeps its jaxprs in a named one.
            items = [*map(self._param, item)]
            is_same = all(map(operator.is_, items, item))
            return item if is_same else getattr(item, "_make", tuple)(items)
        if not isinstance(item, (Jaxpr, ClosedJaxpr)):
            return item
        if id(item) not in self._done:
            if isinstance(item, Jaxpr):
                self._done[id(item)] = self.mark(item)
            else:
                inner = self.mark(item.jaxpr)
                self._done[id(item)] = item if inner is item.jaxpr else item.replace(jaxpr=inner)
        return self._done[id(item)]
