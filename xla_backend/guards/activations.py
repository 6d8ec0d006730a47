"""Makes a softmax see the same operand each time that it reads it.

XLA works out a product `x` twice: rounded in `max(x)`, and as a fused multiply-add in `x - max(x)`.
Past 2e9 their difference overflows `exp`. The YNN library does not, so what it runs is left alone.
"""

import math
from collections.abc import Sequence

import compute_api as ca
from compute_api.rewriting import Call, Rewriter, rewrite
from xla_backend.guards.options import YNN_FROM_SIZE

_SOFTMAXES = ("log_softmax", "softmax")
_YNN_UP_TO_RANK = 5  # It takes higher ranks too, but not every shape of them.


def round_softmax_operands(program: ca.Program, *, has_ynn: bool) -> ca.Program:
    """`program`, with a select before each softmax: a barrier is gone by the time XLA fuses."""

    def rule(f: Rewriter, call: Call) -> Sequence[ca.Value]:
        if call.op in _SOFTMAXES:
            (x,) = call.operands
            if not (has_ynn and x.shape.size >= YNN_FROM_SIZE and x.rank <= _YNN_UP_TO_RANK):
                call = call._replace(operands=[f.where(x != x, math.nan, x)])
        return f.keep(call)

    has_softmax = any(node.op in _SOFTMAXES for node in program.walk())
    return rewrite(program, rule) if has_softmax else program
