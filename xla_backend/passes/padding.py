"""Gives a convolution the zeros that a `pad` puts around its input, so that no copy is made."""

from compute_api.ops.convolution import conv_axes
from compute_api.program import Node, Program
from xla_backend.passes.editing import Editor, Replacement, edit
from xla_backend.passes.identities import number_in


def absorb_padding(program: Program) -> Program:
    """A convolution's own padding counts as elements too, so the results are the same."""
    return edit(program, _absorb, ["conv_general"])


def _absorb(f: Editor, node: Node) -> Replacement:
    (padded, kernel), how = node.operands, dict(node.attributes)
    pad = f.producers.get(padded)
    if not pad or pad.op != "pad" or number_in(f, pad.operands[1]) != 0:
        return None
    batch, channels, *spatial = conv_axes(how["layout"], padded.shape.rank)[0]
    triples = pad.attributes["padding"]
    has_holes = any(holes for _, _, holes in triples) or max(how["input_dilation"], default=1) > 1
    if has_holes or any(triples[batch]) or any(triples[channels]):
        return None
    pairs = zip(spatial, how["padding"], strict=True)
    how["padding"] = [(low + triples[i][0], high + triples[i][1]) for i, (low, high) in pairs]
    return f.conv_general(f.value(pad.operands[0]), f.value(kernel), **how)
