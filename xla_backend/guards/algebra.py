"""Stops XLA's simplifier from regrouping and cancelling float ops, as in `log(exp(x))`."""

from collections.abc import Sequence

import compute_api as ca
from compute_api import dtypes
from compute_api.rewriting import Call, Rewriter, rewrite

_REWRITTEN = {"div", "log", "pow", "rsqrt", "sqrt"}
_INERT = {"add", "sub", "dot_general", "reduce_sum"}


def guard_program(program: ca.Program, platform: str) -> ca.Program:
    """`program`, with a barrier between each pair of ops that XLA would rewrite together."""
    return rewrite(program, _separate)


def _separate(f: Rewriter, call: Call) -> Sequence[ca.Value]:
    if call.op in _REWRITTEN and call.shapes[0].dtype in dtypes.INEXACT:
        call = call._replace(operands=[_hidden(f, x) for x in call.operands])
    return f.keep(call)


def _hidden(f: Rewriter, x: ca.Value) -> ca.Value:
    producer = f.producer(x)
    inert = producer.op in _INERT if producer else not f.in_region
    return x if inert else f.optimization_barrier(x)
