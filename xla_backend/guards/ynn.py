"""Keeps out of the YNN library the ops that it gets wrong.

On a CPU, XLA hands YNN each large reduction together with the elementwise ops before and after it.
YNN has no exclusive or, so what it is given ends at a veil.
"""

import math
from collections.abc import Collection, Sequence

import compute_api as ca
from compute_api import dtypes
from compute_api.program import Attributes
from compute_api.rewriting import Call, Rewriter, rewrite
from xla_backend.guards.options import YNN_FAULTY_RANK, YNN_FROM_SIZE, YNN_IS_FAULTY
from xla_backend.guards.veils import UNMARKED, Marks

KEPT_OUT, ADMITTED = "kept out", "admitted"

_BYTES = {dtypes.int8, dtypes.uint8}
# Older versions saturate 8-bit integers, and skip each rounding to `bfloat16`.
_NARROW = {*_BYTES, dtypes.bfloat16} if YNN_IS_FAULTY else set()
_ARITHMETIC = {"abs", "add", "convert", "div", "mul", "neg", "sub"}
_EXTREMES = {"clamp", "maximum", "minimum"}
# Older versions cut a longer side of a product into tiles, and can mix those up in a reduction.
_LONGEST_WHOLE_SIDE = 8192


def is_in_reach(program: ca.Program) -> bool:
    """Whether YNN might be given an op of `program` that it gets wrong."""
    arrays = [var.shape for node in program.walk() for var in (*node.operands, *node.results)]
    return any(shape.size >= YNN_FROM_SIZE for shape in arrays) and any(
        _is_kept_out(node.op, var.shape)
        or var.shape.dtype in _NARROW
        or _is_tiled(node.op, [x.shape for x in node.operands], node.attributes, var.shape)
        for node in program.walk()
        for var in node.results
    )


def pin_ranks(program: ca.Program) -> ca.Program:
    """`program`, with a barrier after each step down from a rank that YNN is faulty at.

    Without it, XLA moves a product of two reshaped arrays back up to their rank.
    """
    ranks = (var.shape.rank for node in program.walk() for var in node.operands)
    if YNN_IS_FAULTY and any(rank >= YNN_FAULTY_RANK for rank in ranks):
        return rewrite(program, _pin_rank)
    return program


def _pin_rank(f: Rewriter, call: Call) -> Sequence[ca.Value]:
    results = f.keep(call)
    if all(x.rank < YNN_FAULTY_RANK for x in call.operands):
        return results
    return [f.optimization_barrier(x) if x.rank < YNN_FAULTY_RANK else x for x in results]


def operands_to_veil(call: Call, marks: Sequence[Marks]) -> Collection[int]:
    if call.shapes and _is_kept_out(call.op, call.shapes[0]):
        return [i for i, found in enumerate(marks) if ADMITTED in found]
    return [
        i
        for i, found in enumerate(marks)
        if KEPT_OUT in found or (ADMITTED in found and call.operands[i].dtype in _NARROW)
    ]


def result_marks(call: Call, marks: Sequence[Marks]) -> Marks:
    if not any(shape.dtype in dtypes.FLOAT | _BYTES for shape in call.shapes):
        return UNMARKED
    ends_here = _is_kept_out(call.op, call.shapes[0]) or _is_tiled(
        call.op, [x.shape for x in call.operands], call.attributes, call.shapes[0]
    )
    return frozenset({KEPT_OUT if ends_here else ADMITTED})


def _is_tiled(
    op: str, operands: Sequence[ca.Shape], attributes: Attributes, result: ca.Shape
) -> bool:
    if op == "dot_general":
        batch = len(attributes["batch_axes"][0])
        split = operands[0].rank - len(attributes["contracting_axes"][0])
        sides = [result.dims[batch:split], result.dims[split:]]
    elif op == "conv_general" and operands[1].size == _features(operands[1], attributes):
        sides = [result.dims]  # A kernel of one tap becomes a product.
    else:
        return False
    return YNN_IS_FAULTY and max(map(math.prod, sides)) > _LONGEST_WHOLE_SIDE


def _features(kernel: ca.Shape, attributes: Attributes) -> int:
    return math.prod(kernel.dims[attributes["layout"][1].index(letter)] for letter in "IO")


def _is_kept_out(op: str, shape: ca.Shape) -> bool:
    dtype = shape.dtype
    if op == "convert" and dtype in _BYTES:
        return True  # It rounds floats to nearest, and saturates integers.
    if op in _EXTREMES:
        return YNN_IS_FAULTY and dtype in dtypes.FLOAT  # It loses NaNs.
    if op == "mul" and shape.rank >= YNN_FAULTY_RANK:
        return YNN_IS_FAULTY
    return op in _ARITHMETIC and dtype in _NARROW
