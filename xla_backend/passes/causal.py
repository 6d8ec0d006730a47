"""Tells whether a mask is exactly the causal triangle.

Such a mask is the same along each diagonal, so one element of each is worked out, and never the
whole square.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from xla_backend.passes.identities import COMPARISONS
from xla_backend.passes.terms import Term

_MOST_LEVELS = 5
# Sums of so few numbers below this cannot wrap in `int32`.
_GREATEST_INDEX = 2**24
_LOGIC: dict[str, Callable[..., Any]] = {
    "where": np.where,
    **{f"{kind}_not": np.logical_not for kind in ("logical", "bitwise")},
    **{f"{kind}_and": np.logical_and for kind in ("logical", "bitwise")},
    **{f"{kind}_or": np.logical_or for kind in ("logical", "bitwise")},
}


def is_causal(mask: Term, query: int, key: int, shown: float, hidden: float) -> bool:
    """Whether `mask` is `shown` where `causal=True` shows a key, and `hidden` elsewhere."""
    queries, keys = mask.sizes[query], mask.sizes[key]
    if max(queries, keys) > _GREATEST_INDEX or mask.axes != {query, key}:
        return False
    found = _Diagonals(query, key, np.arange(1 - queries, keys)).of(mask, _MOST_LEVELS)
    expected = np.where(np.arange(1 - queries, keys) <= keys - queries, shown, hidden)
    return found is not None and np.array_equal(found, expected)


class _Diagonals:
    """Works out terms for each of `offsets`: a key's position less a query's."""

    def __init__(self, query: int, key: int, offsets: HostArray) -> None:
        self.query, self.key, self.offsets = query, key, offsets

    def of(self, term: Term, levels: int) -> HostArray | None:
        if term.number is not None:
            is_plain = term.number in (0, 1, -math.inf)
            return np.full(self.offsets.shape, term.number) if is_plain else None
        if not (term.node and levels) or term.node.attributes.get("total_order"):
            return None
        if term.op == "constant":
            return self._of_constant(term, term.node.attributes["value"])
        if term.op in COMPARISONS:
            a, b = (self._linear(x, _MOST_LEVELS) for x in term.operands)
            if a is not None and b is not None:
                per_query, per_key, constant = a - b
                difference = per_key * self.offsets + constant
                return COMPARISONS[term.op](difference, 0) if per_query == -per_key else None
        if term.var.shape.dtype != dtypes.bool_ and term.op != "where":
            return None
        if term.op not in _LOGIC and term.op not in COMPARISONS and term.op != "convert":
            return None
        operands = [self.of(x, levels - 1) for x in term.operands]
        if any(x is None for x in operands):
            return None
        result: HostArray = (_LOGIC | COMPARISONS).get(term.op, np.bool_)(*operands)
        return result

    def _of_constant(self, term: Term, value: HostArray) -> HostArray | None:
        places = [place for place in term.places if place]
        if sorted(places) != sorted([(self.query,), (self.key,)]):
            return None
        square = value.squeeze() if places[0] == (self.query,) else value.squeeze().T
        if not np.array_equal(square[1:, 1:], square[:-1, :-1]):
            return None
        found = np.concatenate([square[:0:-1, 0], square[0]])
        return found if np.all((found == 0) | (found == 1) | (found == -math.inf)) else None

    def _linear(self, term: Term, levels: int) -> HostArray | None:
        """An integer term's factors for the query's and the key's position, and its constant."""
        if term.var.shape.dtype not in (dtypes.int32, dtypes.int64) or not (term.node and levels):
            return None
        if term.number is not None:
            return np.array([0, 0, term.number]) if abs(term.number) <= _GREATEST_INDEX else None
        if term.op == "iota":
            place = term.places[term.node.attributes["axis"]]
            factors = np.array([place == (self.query,), place == (self.key,), 0], np.int64)
            return factors if factors.any() else None
        if term.op == "convert":
            return self._linear(term.operands[0], levels - 1)
        if term.op in ("add", "sub"):
            a, b = (self._linear(x, levels - 1) for x in term.operands)
            if a is not None and b is not None:
                return a + b if term.op == "add" else a - b
        return None
