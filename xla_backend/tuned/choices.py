"""What can be done with each node."""

import enum
import functools
from collections.abc import Sequence
from typing import NamedTuple

import compute_api as ca
from compute_api import dtypes
from compute_api.kernels import collect_tables
from compute_api.program import Attributes
from xla_backend.native.elementwise import ELEMENTS, ELEMENTWISE
from xla_backend.native.views import View
from xla_backend.tuned.plan import Tuned

MOVES = frozenset({"broadcast_in_dim", "reshape", "reverse", "slice", "transpose"})

# XLA makes one loop of any of these and its elementwise neighbours.
_FUSED_BY_XLA = MOVES.union(
    *ELEMENTWISE.values(),
    ["acos", "acosh", "asin", "asinh", "atan2", "cbrt", "clz", "complex", "concatenate", "conj"],
    ["dynamic_slice", "dynamic_update_slice", "gather", "imag", "pad", "popcount", "pow", "real"],
    ["reduce_precision", "rem", "round", "sign", "tan"],
    ["reduce_max", "reduce_min", "reduce_prod", "reduce_sum"],
) - {"constant"}


class Sizes(NamedTuple):
    """In elements. Below them, a kernel does not earn the time that it takes to make."""

    large: int = 4096
    """A program, or a region, is tuned if it has an array this large."""
    small: int = 64
    """An op of such a program is then tuned if it has an array this large."""


class Kind(enum.Enum):
    TUNED = enum.auto()
    ELEMENTWISE = enum.auto()
    MOVE = enum.auto()
    SOURCE = enum.auto()  # An iota or a number.
    FOREIGN = enum.auto()  # Only XLA can run it, and would fuse it.
    OTHER = enum.auto()


@functools.cache
def tuned_ops() -> dict[str, Tuned]:
    return collect_tables("xla_backend.tuned", "TUNED")


def is_large(program: ca.Program, sizes: Sizes) -> bool:
    arrays = (var for node in program.walk() for var in (*node.operands, *node.results))
    return any(var.shape.size >= sizes.large for var in arrays)


def kind_of(node: ca.Node, sizes: Sizes) -> Kind:
    operands, results = ([var.shape for var in part] for part in (node.operands, node.results))
    return kind_of_call(node.op, operands, results, node.attributes, sizes)


def kind_of_call(
    op: str,
    operands: Sequence[ca.Shape],
    results: Sequence[ca.Shape],
    attributes: Attributes,
    sizes: Sizes,
) -> Kind:
    shapes = [*operands, *results]
    # Offsets into an array have 32 bits where they are vectors.
    if all(shape.dtype in ELEMENTS and 0 < shape.size < 2**31 for shape in shapes):
        if op in MOVES:
            return Kind.MOVE
        if not operands:
            is_number = op == "constant" and results[0].size == 1
            is_count = op == "iota" and results[0].dtype != dtypes.bool_
            return Kind.SOURCE if is_number or is_count else Kind.OTHER
        if op in ELEMENTWISE[operands[-1].dtype]:
            return Kind.ELEMENTWISE
        tuned, is_worth = tuned_ops().get(op), max(shape.size for shape in shapes) >= sizes.small
        if tuned and is_worth and tuned.accepts(*operands, **attributes):
            return Kind.TUNED
    return Kind.FOREIGN if op in _FUSED_BY_XLA else Kind.OTHER


def moved(view: View, node: ca.Node) -> View:
    """`view`, after one of the `MOVES`."""
    how = node.attributes
    match node.op:
        case "broadcast_in_dim":
            return view.broadcast(how["dims"], how["axes"])
        case "reshape":
            return view.reshaped(how["dims"])
        case "reverse":
            return view.reversed(how["axes"])
        case "slice":
            return view.sliced(how["starts"], how["stops"], how["strides"])
    return view.transposed(how["axes"])
