"""The order of the passes."""

from compute_api.program import Program, Region, Var
from xla_backend.passes.activations import recognise_activations
from xla_backend.passes.attention import recognise_attention
from xla_backend.passes.channels_last import keep_channels_last
from xla_backend.passes.editing import with_regions
from xla_backend.passes.norms import recognise_norms
from xla_backend.passes.padding import absorb_padding
from xla_backend.passes.phases import split_into_phases
from xla_backend.passes.scans import recognise_scans
from xla_backend.passes.simplification import simplify
from xla_backend.passes.sorts import recognise_sorts

_PASSES = (
    recognise_sorts,
    recognise_scans,
    recognise_activations,
    recognise_norms,
    recognise_attention,  # It starts from a whole softmax.
    absorb_padding,
    keep_channels_last,
    split_into_phases,  # Its reshapes would stand in the way of a layout.
)


def improve(program: Program) -> Program:
    """`program` after every pass, in its regions too. Its parameters and outputs stay."""
    program = simplified = _improve_regions(simplify(program))
    for rewrite in _PASSES:
        program = rewrite(program)
    return program if program is simplified else simplify(program)


def _improve_regions(program: Program) -> Program:
    def improved(region: Region[Var]) -> Region[Var]:
        return Region(improve(region.program), region.captures)

    if not any(node.regions for node in program.nodes):
        return program
    nodes = tuple(with_regions(node, improved) if node.regions else node for node in program.nodes)
    return Program(program.name, program.parameters, nodes, program.outputs)
