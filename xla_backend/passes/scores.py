"""Takes apart the operand of a softmax: a product, a scale, a bias and masks."""

import math
from dataclasses import dataclass, field

from xla_backend.passes.terms import Term

# A finite fill must be so low that its weight is exactly 0 next to a score of half its size.
_HIGHEST_FILL = -1e4
_MOST_STEPS = 6


@dataclass
class Scores:
    """`where(every mask, scale * product + bias, fill)`."""

    product: Term
    scale: float = 1.0
    bias: Term | None = None
    masks: list[tuple[Term, bool]] = field(default_factory=list)
    """Each with the value that it has where a key is visible."""
    fill: float = -math.inf


def parse_scores(term: Term) -> Scores | None:
    """The parts of `term`, if it has that form and nothing else reads any step of it."""
    scores = Scores(term)
    for _ in range(_MOST_STEPS):
        if scores.product.other_readers:
            return None
        if scores.product.op == "dot_general":
            return scores
        if not (inner := _peeled(scores)):
            return None
        scores.product = inner
    return None


def _peeled(scores: Scores) -> Term | None:
    """Notes the last step of `scores.product`, and gives what came before it."""
    term = scores.product
    if term.op == "where":
        return _unmasked(scores)
    if scores.scale != 1:  # It would apply to a bias too.
        return None
    for inner, factor in term.either_way("mul"):
        if _is_scale(factor.number):
            scores.scale = factor.number
            return inner
    match term:
        case Term("div", [inner, divisor]) if _is_scale(divisor.number):
            scores.scale = 1 / divisor.number
            return inner
    for inner, bias in term.either_way("add"):
        if scores.bias is None and _leads_to_product(inner):
            scores.bias = bias
            return inner
    return None


def _is_scale(number: float | None) -> bool:
    return number is not None and 2**-20 <= number <= 2**20


def _leads_to_product(term: Term, steps: int = 3) -> bool:
    if term.op in ("mul", "div", "where") and steps:
        return any(_leads_to_product(x, steps - 1) for x in term.operands)
    return term.op == "dot_general" and not term.other_readers


def _unmasked(scores: Scores) -> Term | None:
    mask, on_true, on_false = scores.product.operands
    shows = on_false.number is not None
    inner, fill = (on_true, on_false.number) if shows else (on_false, on_true.number)
    if fill is None or not fill <= _HIGHEST_FILL or (scores.masks and fill != scores.fill):
        return None
    if fill != -math.inf and (scores.scale != 1 or scores.bias):  # They would change the fill.
        return None
    scores.fill = fill
    is_pair = shows and mask.op in ("logical_and", "bitwise_and")
    scores.masks += [(part, shows) for part in (mask.operands if is_pair else [mask])]
    return inner
