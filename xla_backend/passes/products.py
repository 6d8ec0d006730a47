"""Finds what each axis of two matrix products would be in an attention."""

from typing import NamedTuple

from compute_api.program import Node, Var
from compute_api.shapes import Dims
from xla_backend.passes.terms import Places, Term


class Factor(NamedTuple):
    """An operand of a product."""

    var: Var
    places: Places


class Roles(NamedTuple):
    """The operands, and the axes of the scores that play each role.

    The depths are no axes of the scores, so they are numbered after those, in `sizes`.
    """

    q: Factor
    k: Factor
    v: Factor
    result: Places
    sizes: Dims
    batch: Dims
    heads: Dims
    group: Dims
    """Where query heads share a key head."""
    query: Dims
    key: Dims
    depth: Dims
    value_depth: Dims

    @property
    def rows(self) -> Places:
        """The batch, heads and queries of `q`."""
        return self.batch, self.heads + self.group, self.query


def find_roles(scores: Term, key: int, second: Node, side: int, weights: Places) -> Roles | None:
    """The roles in the product `scores`, and in `second`, whose operand `side` is the weights."""
    first, sizes = scores.node, list(scores.sizes)
    assert first is not None
    if scores.axes != {axis for axis, size in enumerate(sizes) if size != 1}:
        return None
    if not all(var.shape.size for var in first.operands):
        return None

    def new_places(var: Var, axes: Dims) -> Places:
        start = len(sizes)
        sizes.extend(var.shape.dims[axis] for axis in axes)
        return tuple((axis,) for axis in range(start, len(sizes)))

    count, split = len(_axes(first, 0)[0]), len(_axes(first, 0)[0] + _axes(first, 0)[2])
    shared, free = scores.places[:count], (scores.places[count:split], scores.places[split:])
    key_side = 0 if _flat(free[0]) == (key,) else 1
    depth = new_places(first.operands[0], _axes(first, 0)[1])
    q, k = (_factor(first, i, shared + depth + free[i]) for i in (1 - key_side, key_side))

    paired, summed, rows = (tuple(weights[a] for a in axes) for axes in _axes(second, side))
    if not _flat(free[key_side]) == _flat(summed) == (key,):
        return None
    if sorted(_flat(paired)) != sorted(_flat(shared)):
        return None
    value_depth = new_places(second.operands[1 - side], _axes(second, 1 - side)[2])
    v = _factor(second, 1 - side, paired + summed + value_depth)
    result = paired + (value_depth + rows if side else rows + value_depth)

    both, own = _flat(shared), tuple(sorted(_flat(free[1 - key_side])))
    return Roles(
        q=q,
        k=k,
        v=v,
        result=result,
        sizes=tuple(sizes),
        batch=both[:-1],
        heads=both[-1:],
        group=own[:-1],
        query=own[-1:],
        key=(key,),
        depth=_flat(depth),
        value_depth=_flat(value_depth),
    )


def _axes(product: Node, side: int) -> tuple[Dims, Dims, Dims]:
    """The batch, contracting and other axes of one operand."""
    batch, summed = (product.attributes[name][side] for name in ("batch_axes", "contracting_axes"))
    rank = product.operands[side].shape.rank
    return batch, summed, tuple(axis for axis in range(rank) if axis not in batch + summed)


def _factor(product: Node, side: int, places: Places) -> Factor:
    """An operand, from its places in the order of `_axes`."""
    by_axis = sorted(zip(_flat(_axes(product, side)), places, strict=True))
    return Factor(product.operands[side], tuple(place for _, place in by_axis))


def _flat(places: Places) -> Dims:
    return tuple(axis for place in places for axis in place)
