"""`torch.compile(model, backend="compute")`: PyTorch's graphs, run on any backend.

`compiler` has AOTAutograd turn a captured graph into graphs of ATen ops. `tracing` records one as a
`Program`, by the `lowerings` and `decompositions` of its ops: once for `any_sizes` if it can, and
else for each. `calling` compiles that for each set of sizes.
"""

from compute_api.extras import naming_missing_extras

with naming_missing_extras():
    from compute_bridges.torch.checks import OutOfRangeError
    from compute_bridges.torch.compiler import compile_graph

__all__ = ["OutOfRangeError", "compile_graph"]
