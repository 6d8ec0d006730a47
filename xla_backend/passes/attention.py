"""Recognises `attention`: a product, a softmax and a second product, in any layout.

The root of the pattern is the softmax. Nothing else may read the scores or the weights, or the
first product would be computed twice.
"""

import functools
import math
import operator
from dataclasses import dataclass

import compute_api as ca
from compute_api.dtypes import WIDE_FLOAT
from compute_api.program import Node, Program, Var
from compute_api.shapes import Dims
from xla_backend.passes.causal import is_causal
from xla_backend.passes.editing import Editor, Replacement, edit, holds
from xla_backend.passes.products import Factor, Roles, find_roles
from xla_backend.passes.scores import Scores, parse_scores
from xla_backend.passes.terms import MOST_VIEWS, Places, Term, arranged, own_places, regrouped

# A finite fill needs a look at every key first, which only enough queries repay.
_LEAST_GUARDED_QUERIES = 16


def recognise_attention(program: Program) -> Program:
    """`program`, with whole attention."""
    return edit(program, _recognise, {"dot_general"}) if holds(program, {"softmax"}) else program


def _recognise(f: Editor, node: Node) -> Replacement:
    dtype = node.results[0].shape.dtype
    if dtype not in WIDE_FLOAT or not all(var.shape.size for var in node.operands):
        return None
    for side in (0, 1):
        softmax, places = _softmax_behind(f, node.operands[side])
        scores = softmax and parse_scores(Term.root(f, softmax.operands[0]))
        if not (softmax and scores):
            continue
        roles = find_roles(scores.product, softmax.attributes["axis"], node, side, places)
        if not roles or any(x.var.shape.dtype != dtype for x in (roles.q, roles.k, roles.v)):
            continue
        attention = _Attention(f, scores, roles)
        if scores.fill == -math.inf:
            result = attention.whole()
        elif attention.length(roles.group + roles.query) >= _LEAST_GUARDED_QUERIES:
            result = attention.guarded()
        else:
            continue
        return arranged(result, (*roles.rows, roles.value_depth), roles.result, roles.sizes)
    return None


def _softmax_behind(f: Editor, var: Var) -> tuple[Node | None, Places]:
    """The softmax that `var` is the only view of, and the places of `var` under it."""
    views: list[Node] = []
    while (node := f.producers.get(var)) and f.readers(var) == 1 and len(views) < MOST_VIEWS:
        if node.op == "softmax":
            places: Places | None = own_places(var.shape.dims)
            for view in reversed(views):
                if places and view.op == "transpose":
                    places = tuple(places[axis] for axis in view.attributes["axes"])
                elif places:
                    places = regrouped(places, view.attributes["dims"], var.shape.dims)
            return (node, places) if places else (None, ())
        if node.op not in ("reshape", "transpose"):
            break
        views.append(node)
        var = node.operands[0]
    return None, ()


@dataclass
class _Attention:
    """Builds the replacement, with results of (batch, heads, queries, depth)."""

    f: Editor
    scores: Scores
    roles: Roles

    def __post_init__(self) -> None:
        roles = self.roles
        self.q = self._operand(roles.q, (*roles.rows, roles.depth))
        self.k = self._operand(roles.k, (roles.batch, roles.heads, roles.key, roles.depth))
        self.v = self._operand(roles.v, (roles.batch, roles.heads, roles.key, roles.value_depth))

    def length(self, place: Dims) -> int:
        return math.prod(self.roles.sizes[axis] for axis in place)

    def whole(self) -> ca.Value:
        """The attention that hides the masked keys."""
        return self._attend(self.f)

    def guarded(self) -> ca.Value:
        """For a finite fill, which hides a key only as long as the scores are far above it.

        The sizes of the operands show that before any score is computed. If they do not, or hold a
        NaN, the pieces run.
        """
        f, scores = self.f, self.scores
        reach = f.reduce_max(abs(self.q)) * f.reduce_max(abs(self.k)) * self.q.dims[3]
        reach = reach * scores.scale
        if scores.bias:
            reach = reach + f.reduce_max(abs(f.value(scores.bias.var)))
        return f.cond(reach < -scores.fill / 2, self._with_even_rows, self._in_pieces)

    def _attend(self, f: ca.Function) -> ca.Value:
        bias = self.scores.bias
        masks = [mask for mask in self.scores.masks if not self._is_triangle(*mask)]
        causal = len(masks) < len(self.scores.masks)
        if bias and self._is_causal(bias, 0, -math.inf):
            bias, causal = None, True
        mask = self._visible(masks) if masks else None
        if bias:
            added = self._small(bias)
            mask = added if mask is None else f.where(mask, added, -math.inf)
        return f.attention(self.q, self.k, self.v, mask, causal=causal, scale=self.scores.scale)

    def _with_even_rows(self, f: ca.Function) -> ca.Value:
        """A row that is nothing but the fill weighs all keys evenly."""
        result, roles, keys = self._attend(f), self.roles, self.k.dims[2]
        if self.q.dims[2] <= keys and all(self._is_triangle(*mask) for mask in self.scores.masks):
            return result
        mean = f.reduce_sum(f.mul(self.v, 1 / keys), axes=2)
        places = (roles.batch, roles.heads, roles.value_depth)
        mean = arranged(mean, places, (*roles.rows, roles.value_depth), roles.sizes)
        sees_any = f.reduce_max(self._visible(self.scores.masks), axes=3, keep_dims=True)
        return f.where(sees_any, result, mean)

    def _in_pieces(self, f: ca.Function) -> ca.Value:
        def product(x: ca.Value, y: ca.Value, axis: int) -> ca.Value:
            rows = f.reshape(x, dims=(*y.dims[:2], -1, x.dims[3]))
            z = f.dot_general(rows, y, contracting_axes=([3], [axis]), batch_axes=([0, 1], [0, 1]))
            return f.reshape(z, dims=(*x.dims[:3], -1))

        scores = product(self.q, self.k, 3) * self.scores.scale
        if self.scores.bias:
            scores = scores + self._small(self.scores.bias)
        scores = f.where(self._visible(self.scores.masks), scores, self.scores.fill)
        return product(f.softmax(scores), self.v, 2)

    def _operand(self, x: Factor, places: Places) -> ca.Value:
        return arranged(self.f.value(x.var), x.places, places, self.roles.sizes)

    def _small(self, term: Term) -> ca.Value:
        """A mask or a bias of rank 4, with size 1 wherever it does not vary."""
        places = (*self.roles.rows, self.roles.key)
        return term.arranged(tuple(place if term.axes & set(place) else () for place in places))

    def _visible(self, masks: list[tuple[Term, bool]]) -> ca.Value:
        parts = [self._small(mask) if shows else ~self._small(mask) for mask, shows in masks]
        return functools.reduce(operator.and_, parts)

    def _is_triangle(self, mask: Term, shows: bool) -> bool:
        return self._is_causal(mask, shows, not shows)

    def _is_causal(self, term: Term, shown: float, hidden: float) -> bool:
        query, key = self.roles.query, self.roles.key
        return bool(query) and is_causal(term, query[0], key[0], shown, hidden)
