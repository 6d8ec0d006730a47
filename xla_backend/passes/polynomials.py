"""Multiplies out a short formula, to compare it with a known one whatever its grouping."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from xla_backend.passes.terms import Term

Polynomial: TypeAlias = dict[tuple[int, int], float]
"""The coefficient for each pair of powers of two variables."""

_MOST_LEVELS = 6
# A formula with a constant outside this range could overflow or underflow on its way.
_LEAST_CONSTANT, _GREATEST_CONSTANT = 2**-6, 4


def is_polynomial(
    factors: Sequence[Term], expected: Polynomial, x: Term, y: Term | None = None
) -> bool:
    """Whether the product of `factors` is `expected` in `x` and `y`, but for rounded constants."""
    found: Polynomial | None = {(0, 0): 1}
    for factor in factors:
        found = _product(found, _expanded(factor, x, y, _MOST_LEVELS))
    if found is None or found.keys() != expected.keys():
        return False
    tolerance = 1.5 * float(np.finfo(x.var.shape.dtype).eps)
    return all(abs(found[powers] / c - 1) <= tolerance for powers, c in expected.items())


def _expanded(term: Term, x: Term, y: Term | None, levels: int) -> Polynomial | None:
    if term in (x, y):
        return {(1, 0) if term == x else (0, 1): 1}
    if (number := term.number) is not None:
        return {(0, 0): number} if _LEAST_CONSTANT <= abs(number) <= _GREATEST_CONSTANT else None
    if not levels or term.op not in ("add", "mul", "div", "neg", "pow"):
        return None
    first, *rest = term.operands
    if (left := _expanded(first, x, y, levels - 1)) is None:
        return None
    if term.op == "neg":
        return _product(left, {(0, 0): -1})
    if term.op == "pow":
        square = _product(left, left)
        return {2: square, 3: _product(square, left)}.get(rest[0].number)
    if (right := _expanded(rest[0], x, y, levels - 1)) is None:
        return None
    if term.op == "add":
        return _sum(left, right)
    if term.op == "div":
        return _product(left, {(0, 0): 1 / right[0, 0]}) if right.keys() == {(0, 0)} else None
    return _product(left, right)


def _sum(left: Polynomial, right: Polynomial) -> Polynomial | None:
    """Like terms are not collected: they could cancel."""
    return left | right if left.keys().isdisjoint(right) else None


def _product(left: Polynomial | None, right: Polynomial | None) -> Polynomial | None:
    if left is None or right is None or min(len(left), len(right)) > 1:
        return None
    return {(i + k, j + m): a * b for (i, j), a in left.items() for (k, m), b in right.items()}
