"""What tracing a graph gives: a program, and how a call's tensors go in and come out."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from torch.fx import GraphModule

import compute_api as ca
from compute_bridges.torch.checks import Failure
from compute_bridges.torch.graphs import declare_inputs, run_graph
from compute_bridges.torch.results import plan_outputs
from compute_bridges.torch.tracing import Tracer


class Trace(NamedTuple):
    """If there are `errors`, the last result of `program` says which of them to raise."""

    program: ca.Program
    positions: Mapping[str, int]
    """By the name of a parameter, which argument it takes."""
    outputs: Sequence[Any]
    """An `Output` for each tensor that the graph returns. Anything else stands for itself."""
    errors: Sequence[Failure]


def trace_for(graph: GraphModule, arguments: Sequence[Any]) -> Trace:
    """The trace for tensors of the sizes and strides of `arguments`, and for its numbers."""
    tracer = Tracer(ca.Builder("torch_graph"))
    with tracer.faking():
        return record(tracer, graph, arguments)


def record(tracer: Tracer, graph: GraphModule, arguments: Sequence[Any]) -> Trace:
    """Runs `graph` through a new `tracer` that is faking, and whose function is a `Builder`."""
    inputs, positions = declare_inputs(tracer, graph, arguments)
    results = run_graph(tracer, graph, inputs)
    tracer.gaps.check()
    values, outputs = plan_outputs(tracer, inputs, results)
    assert isinstance(tracer.f, ca.Builder)
    checks = tracer.checks
    program = tracer.f.build(*values, *([checks.status] if checks.errors else []))
    return Trace(program, positions, outputs, checks.errors)
