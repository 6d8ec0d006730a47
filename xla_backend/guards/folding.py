"""Keeps LLVM from knowing that a value is NaN.

XLA drops its barriers before it makes code, so LLVM sees scalar constants and works with them.
Older versions take `exp` through an integer, which LLVM leaves undefined for a NaN that it knows.
"""

from collections.abc import Sequence

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.program import regions_in
from compute_api.rewriting import Call, Rewriter, rewrite
from xla_backend.embedded_regions import stands_alone
from xla_backend.guards.veils import veil
from xla_backend.lowering import MAX_LITERAL_BYTES

_MAKE_NANS = {
    *("acos", "acosh", "add", "asin", "bitcast", "cos", "div", "log", "log1p", "mul", "pow"),
    *("rem", "rsqrt", "sin", "sqrt", "sub", "tan"),
}
_JOINS = {"concatenate", "dynamic_update_slice", "pad"}  # LLVM makes code for each part.


def hide_nans(program: ca.Program) -> ca.Program:
    """`program`, with a veil after each constant NaN, and before each op that could fold to one."""
    known: dict[int, ca.Value] = {}  # It holds the values, so that no identity is used again.
    is_veiling = False

    def veiled(f: Rewriter, x: ca.Value) -> ca.Value:
        nonlocal is_veiling
        is_veiling = True
        # An array that is neither uniform nor an iota stays in memory, out of LLVM's sight.
        x = veil(f, x, lambda dtype: f.reduce_min(f.constant(np.array([3, 0, 2], dtype))))
        is_veiling = False
        return x

    def rule(f: Rewriter, call: Call) -> Sequence[ca.Value]:
        if is_veiling:
            return f.keep(call)
        if call.op in ("scatter", "sort_by") and all(
            map(stands_alone, regions_in(call.attributes))
        ):
            # Such a region has no `exp`, and XLA would abort on the veil's reduction there.
            return ca.Builder.emit(f, *call)
        if call.op == "constant" and call.attributes["value"].nbytes > MAX_LITERAL_BYTES:
            return f.keep(call)
        if _has_nan(call):
            return [veiled(f, *f.keep(call))]
        sources = call.operands[1:] if call.op == "where" else call.operands
        parts = [id(x) in known or not x.shape.size for x in sources]
        if not (any(parts) if call.op in _JOINS else all(parts)):
            return f.keep(call)
        if call.op in _MAKE_NANS and call.shapes[0].dtype in dtypes.INEXACT:
            first, *others = call.operands
            if first.dtype in dtypes.INT4:  # A bitcast, whose operand is too narrow for a veil.
                return [veiled(f, *f.keep(call))]
            return f.keep(call._replace(operands=[veiled(f, first), *others]))
        results = f.keep(call)
        known.update((id(x), x) for x in results)
        return results

    return rewrite(program, rule)


def _has_nan(call: Call) -> bool:
    """Whether its code holds a literal NaN."""
    if call.op == "convert":
        return call.shapes[0].dtype == dtypes.float8_e4m3fn
    if call.op != "constant":
        return call.op == "cholesky"
    value = call.attributes["value"]
    return value.dtype in dtypes.ANY_FLOAT | dtypes.COMPLEX and bool(np.isnan(value).any())
