"""`Function`: every op, over the one hook `emit`."""

from compute_api.ops.activations import ActivationOps
from compute_api.ops.attention import AttentionOps
from compute_api.ops.binary import BinaryOps
from compute_api.ops.bits import BitOps
from compute_api.ops.compare import CompareOps
from compute_api.ops.control import ControlOps
from compute_api.ops.conversion import ConversionOps
from compute_api.ops.indexing import IndexingOps
from compute_api.ops.linear import LinearOps
from compute_api.ops.norms import NormOps
from compute_api.ops.reductions import ReductionOps
from compute_api.ops.shaping import ShapingOps
from compute_api.ops.slicing import SlicingOps
from compute_api.ops.sources import SourceOps
from compute_api.ops.special import SpecialOps
from compute_api.ops.trigonometry import TrigonometryOps
from compute_api.ops.unary import UnaryOps
from compute_api.registry import OPS


class Function(
    ActivationOps,
    AttentionOps,
    BinaryOps,
    BitOps,
    CompareOps,
    ControlOps,
    ConversionOps,
    IndexingOps,
    LinearOps,
    NormOps,
    ReductionOps,
    ShapingOps,
    SlicingOps,
    SourceOps,
    SpecialOps,
    TrigonometryOps,
    UnaryOps,
):
    """The interface that computations are written against.

    Each method checks its op, works out the shapes of its results, and ends in `emit`. That is the
    only method for a subclass to write. Operands are positional, and attributes keyword-only.
    """


CORE_OPS = frozenset(op.name for op in OPS.values() if op.core)
"""The primitives that are enough to run an ordinary transformer or convolutional network."""
