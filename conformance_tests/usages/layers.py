"""Norms, attention and pools."""

from typing import Any

import compute_api as ca
from compute_api import dtypes
from conformance_tests.usages.choices import ARRAYS, Choices, UnfitError, usages
from conformance_tests.usages.reductions import window

_EPSILONS = (1e-5, 1e-5, 1.0, 0.0)
_MOST_SCORES = 1 << 19


def _norm(c: Choices, x: ca.Value) -> Any:
    axis, count = c.axis(x), 1 if c.op == "rms_norm" else 2
    weights = [c.operand(x.dtype, [x.dims[axis]] * c.chance(0.7)) for _ in range(count)]
    return c.apply(x, *weights, axis=axis, epsilon=c.pick(_EPSILONS))


def _batch_norm(c: Choices, x: ca.Value) -> Any:
    axis, dtype = c.axis(x), dtypes.accumulator(x.dtype)

    def vector() -> ca.Value:
        return c.operand(dtype, [x.dims[axis]])

    if c.op == "batch_norm_training":
        operands = [x, vector(), vector()]
    elif c.op == "batch_norm_inference":
        operands = [x, vector(), vector(), vector(), abs(vector())]
    else:
        operands = [c.operand(x.dtype, x.dims), x, vector(), vector(), abs(vector())]
    return c.apply(*operands, feature_axis=axis, epsilon=c.pick(_EPSILONS))


def _attention(c: Choices, q: ca.Value) -> Any:
    batch, heads, queries, depth = q.dims
    shared = c.pick([n for n in (heads, 1, 2) if n and heads % n == 0])
    keys = c.pick((queries, queries, c.size(), 67))
    if batch * heads * queries * keys > _MOST_SCORES:
        raise UnfitError
    k = c.operand(q.dtype, [batch, shared, keys, depth])
    v = c.operand(q.dtype, [batch, shared, keys, c.pick((depth, c.size()))])
    dims = [size if c.chance() else 1 for size in (batch, heads, queries, keys)]
    mask = c.operand(c.pick((dtypes.bool_, q.dtype)), dims) if c.chance() else None
    return c.apply(q, k, v, mask=mask, causal=c.chance(), scale=c.pick((None, None, 1.0, -0.5)))


def _pool(c: Choices, x: ca.Value) -> Any:
    spatial = "DHW"[5 - x.rank :]
    geometry = {"layout": c.pick((f"N{spatial}C", f"NC{spatial}")), **window(c, len(spatial))}
    if c.op != "max_pool_gradient":
        return c.apply(x, **geometry)
    return c.apply(c.operand(x.dtype, c.f.max_pool(x, **geometry).dims), x, **geometry)


USAGES = {
    **usages("softmax log_softmax", lambda c, x: c.apply(x, axis=c.axis(x)), ARRAYS),
    **usages("layer_norm rms_norm", _norm, ARRAYS),
    **usages("batch_norm_inference batch_norm_training batch_norm_gradient", _batch_norm, ARRAYS),
    **usages("attention", _attention, range(4, 5)),
    **usages("max_pool avg_pool max_pool_gradient", _pool, range(3, 6)),
}
