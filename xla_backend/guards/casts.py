"""Keeps a conversion from an integer apart from the next conversion.

The code generator merges the two, and so skips a rounding. It can see through a veil.
"""

from collections.abc import Sequence

import compute_api as ca
from compute_api import dtypes
from compute_api.rewriting import Call, Rewriter, rewrite

_WIDE_INTEGERS = {dtypes.int32, dtypes.uint32, dtypes.int64, dtypes.uint64}


def keep_roundings(program: ca.Program) -> ca.Program:
    """`program`, with those roundings spelled out in bit operations."""
    conversions = (node for node in program.walk() if node.op == "convert")
    if any(node.operands[0].shape.dtype in _WIDE_INTEGERS for node in conversions):
        return rewrite(program, _keep_rounding)
    return program


def _keep_rounding(f: Rewriter, call: Call) -> Sequence[ca.Value]:
    if call.op != "convert":
        return f.keep(call)
    (x,), dtype = call.operands, call.shapes[0].dtype
    if x.dtype in _WIDE_INTEGERS and dtype == dtypes.float16:
        # LLVM takes an integer with few significant bits to fit, though it may overflow.
        x = f.reduce_precision(f.convert(x, dtype="float32"), exponent_bits=5, mantissa_bits=10)
    elif x.dtype == dtypes.float64 and dtype == dtypes.float32:
        # Older versions would come here straight from a 64-bit integer.
        x = f.reduce_precision(x, exponent_bits=11, mantissa_bits=23)
    return f.keep(call._replace(operands=[x]))
