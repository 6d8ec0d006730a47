"""What Dynamo calls with each graph that it captures."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.eval_frame import innermost_fn
from torch.fx import GraphModule

import compute_api as ca
from compute_bridges.torch import whole_ops
from compute_bridges.torch.calling import CompiledGraph
from compute_bridges.torch.graph_breaks import ops_left_to_eager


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
    whole_ops.keep_whole(graph)
    compiler = aot_autograd(
        fw_compiler=lambda aten_graph, _: CompiledGraph(aten_graph, backend),
        decompositions=whole_ops.BEFORE_PARTITION,
    )
    # It comes shielded from Dynamo, which adds a shield of its own. Each costs microseconds a call.
    compiled: Callable[..., Any] = innermost_fn(compiler(graph, example_inputs))
    return compiled
