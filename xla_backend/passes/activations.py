"""Recognises `softmax`, `log_softmax`, `silu` and `gelu` in their pieces.

Pieces of 16 bits stay, since they round in between. So do those whose costly step is also read
elsewhere, as in a gradient: it would be computed twice.
"""

import math
from collections.abc import Iterator

from compute_api.dtypes import WIDE_FLOAT
from compute_api.program import Node, Program
from xla_backend.passes.editing import Editor, Replacement, edit, holds
from xla_backend.passes.polynomials import Polynomial, is_polynomial
from xla_backend.passes.terms import Term

_TANH_SLOPE = math.sqrt(2 / math.pi)
# For each step of a gelu: the step's operand, and the result, as polynomials in x and the step.
_GELUS: dict[str, tuple[Polynomial, Polynomial]] = {
    "erf": ({(1, 0): math.sqrt(0.5)}, {(1, 0): 0.5, (1, 1): 0.5}),
    "erfc": ({(1, 0): -math.sqrt(0.5)}, {(1, 1): 0.5}),
    "tanh": ({(1, 0): _TANH_SLOPE, (3, 0): 0.044715 * _TANH_SLOPE}, {(1, 0): 0.5, (1, 1): 0.5}),
}


def recognise_activations(program: Program) -> Program:
    """`program`, with whole activation functions."""
    if not holds(program, {"exp", "logistic", *_GELUS}):
        return program
    return edit(program, _recognise, {"div", "mul", "sub"})


def _recognise(f: Editor, node: Node) -> Replacement:
    shape = node.results[0].shape
    if shape.dtype not in WIDE_FLOAT or not shape.size:
        return None
    x, y = Term.operands_of(f, node)
    if node.op == "sub":
        return _log_softmax(f, x, y)
    if node.op == "div":
        return f.silu(x.whole()) if _is_silu_divisor(y, x) else _softmax(f, x, y)
    for a, b in ((x, y), (y, x)):
        if _is_logistic(b, a):
            return f.silu(a.whole())
    return _gelu(f, x, y)


def _softmax(f: Editor, weights: Term, total: Term) -> Replacement:
    if weights.op != "exp" or weights.other_readers > 1 or total.other_readers:
        return None
    match total.reduced("reduce_sum"):
        case (summed, axis) if summed == weights:
            if x := _before_shift(weights.operands[0], axis):
                return f.softmax(x.whole(), axis=axis)
    return None


def _log_softmax(f: Editor, shifted: Term, logarithm: Term) -> Replacement:
    if logarithm.op != "log" or logarithm.other_readers:
        return None
    (total,) = logarithm.operands
    match total.reduced("reduce_sum"):
        case (Term("exp", [exponent]) as weights, axis) if exponent == shifted:
            x = _before_shift(shifted, axis)
            if x and not (weights.other_readers or total.other_readers):
                return f.log_softmax(x.whole(), axis=axis)
    return None


def _before_shift(shifted: Term, axis: int) -> Term | None:
    """The `x` of `x - max(x)`. With any other shift, the pieces overflow in their own way."""
    match shifted:
        case Term("sub", [x, peak]) if peak.reduced("reduce_max") == (x, axis):
            return x
    return None


def _is_logistic(term: Term, x: Term) -> bool:
    if term.op == "logistic":
        return term.operands == [x] and not term.other_readers
    match term:
        case Term("div", [one, divisor]) if one.number == 1 and not term.other_readers:
            return _is_silu_divisor(divisor, x)
    return False


def _is_silu_divisor(term: Term, x: Term) -> bool:
    """Whether `term` is `1 + exp(-x)`."""
    for one, power in term.either_way("add"):
        match power:
            case Term("exp", [Term("neg", [negated])]) if one.number == 1 and negated == x:
                return not (term.other_readers or power.other_readers)
    return False


def _gelu(f: Editor, left: Term, right: Term) -> Replacement:
    """There are many ways to group the factors of a gelu, so they are multiplied out."""
    for step in _steps([left, right], depth=3):
        inner, outer = _GELUS[step.op]
        factors = [x for side in (left, right) if side.op in ("mul", "div") for x in side.operands]
        for x in (left, right, *factors):
            if is_polynomial(step.operands, inner, x) and is_polynomial(
                [left, right], outer, x, step
            ):
                return f.gelu(x.whole(), approximate=step.op == "tanh")
    return None


def _steps(terms: list[Term], depth: int) -> Iterator[Term]:
    """The steps of a gelu that nothing but `terms` depends on, through sums and products."""
    for term in terms:
        if term.op in _GELUS and not term.other_readers:
            yield term
        elif depth and term.op in ("add", "mul") and not term.other_readers:
            yield from _steps(term.operands, depth - 1)
