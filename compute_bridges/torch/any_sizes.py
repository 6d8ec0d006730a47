"""Traces a graph that has symbolic sizes once, as a program with named axes.

Dynamo's guards cover the graph, but not the decompositions that run on it here, which branch on
sizes too. So the trace has symbols of its own, and PyTorch notes each thing that it assumes of
them. It serves only the calls for which all of that holds.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy
import torch
from torch import SymBool, SymFloat, SymInt, Tensor
from torch._dynamo.source import ConstantSource
from torch.fx import GraphModule
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv
from torch.utils._pytree import tree_map_only

import compute_api as ca
from compute_api.named_sizes import substituted
from compute_bridges.torch.graphs import is_read_as_number
from compute_bridges.torch.tensors import Unsupported
from compute_bridges.torch.traces import Trace, record
from compute_bridges.torch.tracing import Tracer

_SYMBOLIC = (SymInt, SymFloat, SymBool)
_LEAST_SIZE = 2  # PyTorch assumes, with no guard, that a symbol is neither 0 nor 1.


def has_symbols(graph: GraphModule) -> bool:
    """Whether Dynamo has left some size or integer of `graph` open."""
    return any(map(_is_symbolic, _examples(graph)))


class GeneralTrace:
    """The trace of `graph`, with a named axis for each symbol. `arguments` are of one call."""

    def __init__(self, graph: GraphModule, arguments: Sequence[Any]) -> None:
        examples, environment = _examples(graph), ShapeEnv()
        nodes = graph.graph.find_nodes(op="placeholder")
        self._numbers = [i for i, node in enumerate(nodes) if is_read_as_number(node)]
        self._sources: dict[Any, tuple[int, int]] = {}  # Which fact of which argument is a symbol.
        own = {}
        for theirs, (position, place) in _symbols_in(examples).items():
            if (size := _facts(arguments[position])[place]) < _LEAST_SIZE:
                raise Unsupported(f"the symbol {theirs} is {size}")
            source = ConstantSource(theirs.name)
            own[theirs] = environment.create_symbol(size, source, DimDynamic.DYNAMIC)
            self._sources[own[theirs]] = position, place

        tracer = Tracer(ca.Builder("torch_graph"), environment)
        for symbol in self._sources:  # Nothing reads these, so no call has to pass them.
            tracer.f.parameter(f"axis {symbol}", ca.Shape("bool", (symbol.name,)))
        with tracer.faking():
            inputs = [
                _stand_in(example, real, own, environment) if _is_symbolic(example) else real
                for example, real in zip(examples, arguments, strict=True)
            ]
            self._trace = record(tracer, graph, inputs)
        self._expected = _expressions(self._all_facts(inputs))
        self._outputs = _expressions(self._trace.outputs)
        self._guards = [guard.expr for guard in environment.guards]
        self._guards += [x.expr for xs in environment.deferred_runtime_asserts.values() for x in xs]

    def trace_for(self, arguments: Sequence[Any]) -> Trace:
        """The trace for the sizes of `arguments`. Raises `Unsupported` if this one is unsound."""
        sizes = {symbol: _facts(arguments[i])[j] for symbol, (i, j) in self._sources.items()}
        if min(sizes.values()) < _LEAST_SIZE:
            raise Unsupported(f"a size or integer is less than {_LEAST_SIZE}")
        numbers = {symbol: sympy.Integer(size) for symbol, size in sizes.items()}
        # As text, so that 0.0 differs from -0.0, and 1 from True.
        if repr(_evaluated(self._expected, numbers)) != repr(self._all_facts(arguments)):
            raise Unsupported("the strides or Python numbers have changed")
        for guard in self._guards:
            if guard.xreplace(numbers) is not sympy.true:
                raise Unsupported(f"the trace assumes {guard}")
        named = {symbol.name: size for symbol, size in sizes.items()}
        return self._trace._replace(
            program=self._trace.program.specialise(**named),
            outputs=_evaluated(self._outputs, numbers),
            errors=[x._replace(size=substituted(x.size, named)) for x in self._trace.errors],
        )

    def _all_facts(self, arguments: Sequence[Any]) -> list[Any]:
        return [*map(_facts, arguments), *[arguments[i].item() for i in self._numbers]]


def _examples(graph: GraphModule) -> list[Any]:
    return [node.meta.get("val") for node in graph.graph.find_nodes(op="placeholder")]


def _facts(x: Any) -> list[Any]:
    """What a trace depends on: the sizes and then the strides of a tensor, or else `x` itself."""
    return [*x.shape, *x.stride()] if isinstance(x, Tensor) else [x]


def _is_symbolic(example: Any) -> bool:
    return any(isinstance(x, SymInt) and x.node.expr.free_symbols for x in _facts(example))


def _symbols_in(examples: Sequence[Any]) -> dict[Any, tuple[int, int]]:
    """For each symbol, an argument and a fact of it that is just that symbol."""
    return {
        fact.node.expr: (position, place)
        for position, example in enumerate(examples)
        for place, fact in enumerate(_facts(example))
        if isinstance(fact, SymInt) and fact.node.expr.is_Symbol
    }


def _stand_in(example: Any, real: Any, own: Mapping[Any, Any], environment: ShapeEnv) -> Any:
    """`example`, in our `own` symbols."""
    facts = []
    for fact, number in zip(_facts(example), _facts(real), strict=True):
        if isinstance(fact, SymInt):
            if not fact.node.expr.free_symbols <= own.keys():
                raise Unsupported(f"no argument gives the symbols of {fact}")
            fact = environment.create_symintnode(fact.node.expr.xreplace(own), hint=number)
        facts.append(fact)
    if not isinstance(real, Tensor):
        return facts[0]
    if real.is_conj() or real.is_neg():
        raise Unsupported("an input is a conjugated or negated view")
    return torch.empty_strided(facts[: real.ndim], facts[real.ndim :], dtype=real.dtype)


def _expressions(tree: Any) -> Any:
    """`tree` with SymPy's expressions for its sizes, so that it holds on to no fake tensors."""

    def expression(x: Any) -> Any:
        if not isinstance(x, SymInt):
            raise Unsupported(f"the graph returns {x}, which is symbolic but no integer")
        return x.node.expr

    return tree_map_only(_SYMBOLIC, expression, tree)


def _evaluated(tree: Any, numbers: Mapping[Any, Any]) -> Any:
    return tree_map_only(sympy.Expr, lambda x: int(x.xreplace(numbers)), tree)
