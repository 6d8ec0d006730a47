"""Recognises `layer_norm` and `rms_norm` in their pieces, in `float32` and `float64`.

The division by the deviation becomes a norm with no scale or offset, which then takes in those
that follow it. A variance of `E[x^2] - E[x]^2` is another function, since it cancels, and stays.
"""

import math

import compute_api as ca
from compute_api.dtypes import WIDE_FLOAT
from compute_api.program import Node, Program
from xla_backend.passes.editing import Editor, Replacement, edit, holds
from xla_backend.passes.identities import number_in
from xla_backend.passes.terms import Term, arranged, own_places


def recognise_norms(program: Program) -> Program:
    """`program`, with whole norms."""
    if not (holds(program, {"rsqrt", "sqrt"}) and holds(program, {"reduce_sum", "reduce_mean"})):
        return program
    return edit(program, _recognise, {"add", "div", "mul"})


def _recognise(f: Editor, node: Node) -> Replacement:
    shape = node.results[0].shape
    if shape.dtype not in WIDE_FLOAT or not shape.size:
        return None
    x, y = Term.operands_of(f, node)
    if node.op == "div":
        return _norm(f, x, y) if y.op == "sqrt" else None
    for a, b in ((x, y), (y, x)):
        result = _extended(f, node.op, a, b)
        if result is None and node.op == "mul":
            result = _product(f, a, b)
        if result is not None:
            return result
    return None


def _product(f: Editor, x: Term, factor: Term) -> ca.Value | None:
    """`x * rsqrt(...)`, or `x * (rsqrt(...) * scale)`."""
    if root := _inverted_root(factor):
        return _norm(f, x, root)
    for inverse, scale in factor.either_way("mul"):
        if (root := _inverted_root(inverse)) and not factor.other_readers:
            return _norm(f, x, root, scale)
    return None


def _inverted_root(term: Term) -> Term | None:
    if term.op == "rsqrt":
        return term
    match term:
        case Term("div", [one, Term("sqrt") as root]) if one.number == 1:
            return None if term.other_readers else root
    return None


def _norm(f: Editor, x: Term, root: Term, scale: Term | None = None) -> ca.Value | None:
    """`x` over the deviation `root`, which is a square root or its inverse."""
    if root.other_readers:  # A gradient reads the statistics, so they would be taken twice.
        return None
    (mean_square,), epsilon = root.operands, 0.0
    for term, constant in mean_square.either_way("add"):
        if constant.number is not None and 0 <= constant.number < math.inf:
            mean_square, epsilon = term, constant.number
    if not (found := _averaged(mean_square)):
        return None
    square, axis = found
    if not (base := _squared(square)):
        return None
    # The variance often takes a mean of its own, so both are traced back to what they centre.
    uncentred = _uncentred(x, axis)
    is_centred = uncentred is not None and uncentred == _uncentred(base, axis)
    if not (is_centred or base == x):
        return None if scale else _scaled_before(f, x, root)
    if scale and not scale.axes <= {axis}:
        return None
    vector = scale.arranged(((axis,),)) if scale else 1
    if uncentred:  # -0 is the offset that changes nothing.
        return f.layer_norm(uncentred.whole(), vector, -0.0, axis=axis, epsilon=epsilon)
    return f.rms_norm(x.whole(), vector, axis=axis, epsilon=epsilon)


def _scaled_before(f: Editor, product: Term, root: Term) -> ca.Value | None:
    """`(scale * x) / sqrt(...)`."""
    for x, scale in product.either_way("mul"):
        if (result := _norm(f, x, root, scale)) is not None:
            return result
    return None


def _averaged(term: Term) -> tuple[Term, int] | None:
    """The operand and the axis, if `term` is the mean of each row."""
    match term:
        case Term("div", [total, count]):
            found = total.reduced("reduce_sum")
            return found if found and count.number == term.sizes[found[1]] else None
    return term.reduced("reduce_mean")


def _uncentred(term: Term, axis: int) -> Term | None:
    """The `x` of `x - mean(x)`."""
    match term:
        case Term("sub", [x, mean]) if _averaged(mean) == (x, axis):
            return x
    return None


def _squared(term: Term) -> Term | None:
    """The `x` of `x * x`."""
    match term:
        case Term("mul", [x, y]) if x == y:
            return x
        case Term("pow", [x, exponent]) if exponent.number == 2:
            return x
    return None


def _extended(f: Editor, op: str, norm: Term, vector: Term) -> ca.Value | None:
    """A norm that has no scale yet times `vector`, or one that has no offset plus `vector`."""
    if norm.op not in ("layer_norm", "rms_norm") or not norm.node or norm.other_readers:
        return None
    x, *vectors = norm.node.operands
    place = norm.places[norm.node.attributes["axis"]]
    scale, *offset = (number_in(f, var) for var in vectors)
    is_free = (scale == 1 and offset in ([], [0])) if op == "mul" else offset == [0]
    if not (is_free and vector.axes <= set(place)):
        return None
    operands = [f.value(var) for var in (x, *vectors)]
    operands[1 if op == "mul" else 2] = vector.arranged((place,))
    (result,) = f.emit(norm.op, operands, norm.node.attributes, [x.shape])
    return arranged(result, norm.places, own_places(norm.sizes), norm.sizes)
