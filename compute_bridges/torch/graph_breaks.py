"""Without `fullgraph`, Dynamo cuts the graph at a data-dependent shape, to run that op eagerly."""

from typing import Any

from torch._dynamo.resume_execution import TORCH_DYNAMO_RESUME_IN_PREFIX
from torch._dynamo.utils import graph_break_reasons
from torch._guards import TracingContext
from torch.fx import GraphModule

import compute_api as ca
from compute_bridges.gaps import Gaps
from compute_bridges.torch.locations import innermost_user_frame


def ops_left_to_eager(graph: GraphModule) -> Gaps | None:
    """The gaps, if `graph` ends at such an op or takes over after one."""
    cuts: list[Any] = [getattr(graph, "compile_subgraph_reason", None), *_cuts_before()]
    cuts = [cut for cut in cuts if cut and cut.reason.startswith("Dynamic shape operator")]
    gaps = Gaps("the PyTorch graph")
    for cut in cuts:
        op = cut.reason.partition("Operator `")[2].partition("`")[0]
        with ca.source_location(*innermost_user_frame(_frames(cut))):
            gaps.add(f"{op} (its shape depends on data; fullgraph=True lists any others)")
    return gaps if cuts else None


def _cuts_before() -> list[Any]:
    """The graph before a cut may be empty, and then it never reaches a compiler."""
    traced = TracingContext.get_traced_code()
    if not traced or not traced[0].co_name.startswith(TORCH_DYNAMO_RESUME_IN_PREFIX):
        return []
    start = ca.Location(traced[0].co_filename, traced[0].co_firstlineno)
    return [cut for cut in graph_break_reasons if start in _frames(cut)]


def _frames(cut: Any) -> list[ca.Location]:
    return [ca.Location(frame.filename, frame.lineno) for frame in cut.user_stack]
