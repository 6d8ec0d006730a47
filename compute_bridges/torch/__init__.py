"""`torch.compile(model, backend="compute")`: PyTorch's graphs, run on any backend.

`compiler` has AOTAutograd turn a captured graph into graphs of ATen ops. For each set of sizes,
`calling` has `tracing` record one as a `Program`, by the `lowerings` and `decompositions` of its
ops.
"""

from compute_bridges.torch.checks import OutOfRangeError
from compute_bridges.torch.compiler import compile_graph

__all__ = ["OutOfRangeError", "compile_graph"]
