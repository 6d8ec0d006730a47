"""`Function`: every op, over the one hook `emit`."""

from compute_api.ops.activations import ActivationOps
from compute_api.ops.attention import AttentionOps
from compute_api.ops.barriers import BarrierOps
from compute_api.ops.batch_norms import BatchNormOps
from compute_api.ops.binary import BinaryOps
from compute_api.ops.bits import BitOps
from compute_api.ops.broadcasting import BroadcastOps
from compute_api.ops.collectives import CollectiveOps
from compute_api.ops.compare import CompareOps
from compute_api.ops.complexes import ComplexOps
from compute_api.ops.control import ControlOps
from compute_api.ops.conversion import ConversionOps
from compute_api.ops.convolution import ConvolutionOps
from compute_api.ops.effects import EffectOps
from compute_api.ops.fourier import FourierOps
from compute_api.ops.gamma import GammaOps
from compute_api.ops.hyperbolic import HyperbolicOps
from compute_api.ops.indexing import IndexingOps
from compute_api.ops.joining import JoiningOps
from compute_api.ops.linear import LinearOps
from compute_api.ops.norms import NormOps
from compute_api.ops.ordering import OrderingOps
from compute_api.ops.pools import PoolOps
from compute_api.ops.predicates import PredicateOps
from compute_api.ops.random import RandomOps
from compute_api.ops.reductions import ReductionOps
from compute_api.ops.rounding import RoundingOps
from compute_api.ops.scans import ScanOps
from compute_api.ops.scattering import ScatterOps
from compute_api.ops.shaping import ShapingOps
from compute_api.ops.sizes import SizeOps
from compute_api.ops.slicing import SlicingOps
from compute_api.ops.solvers import SolverOps
from compute_api.ops.sources import SourceOps
from compute_api.ops.special import SpecialOps
from compute_api.ops.triangles import TriangleOps
from compute_api.ops.trigonometry import TrigonometryOps
from compute_api.ops.unary import UnaryOps
from compute_api.ops.windows import WindowOps
from compute_api.registry import OPS


class Function(
    ActivationOps,
    AttentionOps,
    BarrierOps,
    BatchNormOps,
    BinaryOps,
    BitOps,
    BroadcastOps,
    CollectiveOps,
    CompareOps,
    ComplexOps,
    ControlOps,
    ConversionOps,
    ConvolutionOps,
    EffectOps,
    FourierOps,
    GammaOps,
    HyperbolicOps,
    IndexingOps,
    JoiningOps,
    LinearOps,
    NormOps,
    OrderingOps,
    PoolOps,
    PredicateOps,
    RandomOps,
    ReductionOps,
    RoundingOps,
    ScanOps,
    ScatterOps,
    ShapingOps,
    SizeOps,
    SlicingOps,
    SolverOps,
    SourceOps,
    SpecialOps,
    TriangleOps,
    TrigonometryOps,
    UnaryOps,
    WindowOps,
):
    """The interface that computations are written against.

    Each method checks its op, works out the shapes of its results, and ends in `emit`. That is the
    only method for a subclass to write. Operands are positional, and attributes keyword-only.
    """


CORE_OPS = frozenset(op.name for op in OPS.values() if op.core)
"""The primitives that are enough to run an ordinary transformer or convolutional network."""
