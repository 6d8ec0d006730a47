"""Keeps constants out of XLA's sight, but for those that are harmless and buy speed.

XLA's constant folder is a second implementation of every op, with faults of its own: it dies of
SIGFPE on `x / 0` and gets 4-bit bitcasts wrong. Its simplifier also regroups around constants, so
that `(x + 1e8) - 1e8` is `x`.
"""

from collections.abc import Sequence

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.rewriting import Call, Rewriter, rewrite
from xla_backend.lowering import MAX_LITERAL_BYTES
from xla_backend.versions import OLD_JAX

# Older versions treat a broadcast divisor as they do a constant one, and multiply by its
# reciprocal. A veil is no help, since XLA moves it behind the broadcast. jax 0.12.2 is sound.
_INVERTS_BROADCASTS = OLD_JAX


def hide_constants(program: ca.Program) -> ca.Program:
    """`program`, with a barrier after each constant."""
    return rewrite(program, _hide)


def _hide(f: Rewriter, call: Call) -> Sequence[ca.Value]:
    if call.op == "constant" and call.attributes["value"].nbytes <= MAX_LITERAL_BYTES:
        return [_hidden_constant(f, call)]
    if call.op in ("div", "pow", "rem"):
        x, y = call.operands
        value = _hidden_scalar(f, y)
        if value is not None and _is_worth_showing(call.op, value):
            (shown,) = f.keep(Call("constant", (), {"value": value}, [ca.Shape(y.dtype)]))
            y = f.broadcast_to(shown, dims=y.dims)
        elif call.op == "div" and y.dtype in dtypes.INEXACT and _INVERTS_BROADCASTS:
            y = f.optimization_barrier(y)  # These versions drop it before they fuse, on a CPU.
        call = call._replace(operands=[x, y])
    return f.keep(call)


def _hidden_constant(f: Rewriter, call: Call) -> ca.Value:
    value = call.attributes["value"]
    if value.size < 2 or not _passes_for_zero(value):
        return f.optimization_barrier(f.keep(call)[0])
    # Even behind a barrier, XLA makes an iota of an array that is `==` to one, such as [-0, 1].
    if value.dtype in dtypes.COMPLEX:
        return f.complex(value.real, value.imag)
    return f.bitcast(value.view(dtypes.unsigned_like(value.dtype)), dtype=value.dtype)


def _passes_for_zero(value: HostArray) -> bool:
    """Whether any element is a negative zero or a subnormal."""
    if value.dtype in dtypes.COMPLEX:
        return _passes_for_zero(value.real) or _passes_for_zero(value.imag)
    if value.dtype not in dtypes.ANY_FLOAT:
        return False
    bits = value.view(dtypes.unsigned_like(value.dtype))
    exponents = (bits << 1) >> (ml_dtypes.finfo(value.dtype).nmant + 1)
    return bool(np.any((bits != 0) & (exponents == 0)))


def _hidden_scalar(f: Rewriter, x: ca.Value) -> HostArray | None:
    """The one number that fills `x`, if it is a constant that `_hide` has hidden."""
    call = f.producer(x)
    for passed in ("broadcast_in_dim", "optimization_barrier"):
        if call and call.op == passed:
            call = f.producer(call.operands[0])
    is_scalar = call is not None and call.op == "constant" and not call.shapes[0].rank
    return call.attributes["value"] if call and is_scalar else None


def _is_worth_showing(op: str, value: HostArray) -> bool:
    """Whether this second operand lets XLA use a few multiplications, in place of a slow op."""
    if op != "pow":
        return value.dtype in dtypes.INTEGER and bool(value > 0)
    # A cube would round twice in `float16`.
    exponents = (2,) if value.dtype == dtypes.float16 else (2, 3)
    return value.dtype in dtypes.REAL and value in exponents
