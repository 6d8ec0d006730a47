"""What Dynamo calls with each graph that it captures."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.eval_frame import innermost_fn
from torch.fx import GraphModule

import compute_api as ca
from compute_bridges.torch import whole_ops
from compute_bridges.torch.calling import CompiledGraph
from compute_bridges.torch.graph_breaks import ops_left_to_eager
from compute_bridges.torch.overlaps import Mutations, minding_overlaps, mutations_in
from compute_bridges.torch.replacements import replace_calls


def compile_graph(
    graph: GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """A function that runs `graph`, and its gradient, on the backend that is active at each call.

    `options={"backend": config}` fixes the backend instead.
    """
    options = options or {}
    if mode is not None:
        raise ca.ConfigError(f"the compute backend has no modes; got mode={mode!r}")
    if unknown := options.keys() - {"backend"}:
        raise ca.ConfigError(f"unknown options {sorted(unknown)}; expected only 'backend'")
    backend = ca.get_backend(options["backend"]) if "backend" in options else None
    if gaps := ops_left_to_eager(graph):
        return lambda *arguments: gaps.check()  # Dynamo would wrap or swallow an error raised now.
    replace_calls(graph)
    return minding_overlaps(graph, example_inputs, functools.partial(_through_autograd, backend))


def _through_autograd(
    backend: ca.Backend | None, graph: GraphModule, examples: Sequence[Any]
) -> tuple[Callable[..., Any], Mutations]:
    found = []

    def forward(aten_graph: GraphModule, _: object) -> CompiledGraph:
        found.append(mutations_in(aten_graph))
        return CompiledGraph(aten_graph, backend)

    compiler = aot_autograd(
        fw_compiler=forward,
        bw_compiler=lambda aten_graph, _: CompiledGraph(aten_graph, backend),
        decompositions=whole_ops.BEFORE_PARTITION,
    )
    # It comes shielded from Dynamo, which adds a shield of its own. Each costs microseconds a call.
    return innermost_fn(compiler(graph, examples)), found[0]
