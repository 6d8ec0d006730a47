"""Scaled dot-product attention."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from compute_api import dtypes, host
from compute_api.checks import as_bool
from compute_api.dtypes import FLOAT
from compute_api.errors import ShapeError
from compute_api.named_sizes import differ, is_named
from compute_api.ops.activations import below_peak
from compute_api.ops.family import OpFamily, widen
from compute_api.ops.norms import as_wide_float
from compute_api.registry import composite, default_body
from compute_api.shapes import Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class AttentionOps(OpFamily):
    """Attention."""

    @composite(FLOAT, sample=lambda f, x: f.attention(*[x[None, None]] * 3, causal=True))
    def attention(
        self,
        q: Operand,
        k: Operand,
        v: Operand,
        mask: Operand | None = None,
        *,
        causal: bool = False,
        scale: float | None = None,
    ) -> Value:
        """`softmax(scale * q @ k.T + mask) @ v`, on operands of (batch, heads, sequence, depth).

        The default `scale` is `1 / sqrt(depth)`. `k` and `v` may have fewer heads than `q`: query
        head `h` then uses key head `h // group`. `v` may have a depth of its own.

        `mask` broadcasts to (batch, heads, queries, keys). A boolean one is true where a query
        may attend; a float one is added, and hides a key where it is -inf. It has the dtype of `q`,
        or `float32` if that has 16 bits. `causal` also hides later keys, with the last query lined
        up with the last key. A query that sees no key gives zeros, and a NaN or infinity in a
        hidden key or value does not leak.

        >>> q, v = np.ones((1, 1, 2, 1), "float32"), [[[[1.0], [3.0]]]]
        >>> ca.evaluate(f.attention(q, q, v, causal=True)).ravel()
        array([1., 2.], dtype=float32)
        """
        q, k, v = self._matching(q, k, v)
        if (q.rank, k.rank, v.rank) != (4, 4, 4):
            raise ShapeError("expected q, k and v of rank 4: (batch, heads, sequence, depth)")
        batch, heads, queries, depth = q.dims
        if differ(k.dims[:3], v.dims[:3]):
            raise ShapeError("expected k and v to agree in batch, heads and sequence")
        if differ((k.dims[0], k.dims[3]), (batch, depth)):
            raise ShapeError(f"expected k to have the batch ({batch}) and depth ({depth}) of q")
        if differ(heads, k.dims[1]) and (0 in (heads, k.dims[1]) or differ(heads % k.dims[1], 0)):
            raise ShapeError(f"q has {heads} heads; expected a multiple of the {k.dims[1]} of k")
        masks = [] if mask is None else [self._attention_mask(mask, q, k.dims[2])]
        if scale is None:
            scale = 1.0 if is_named(depth) else max(depth, 1) ** -0.5  # No shape depends on it.
        return self._emit(
            "attention",
            q.shape.with_dims((batch, heads, queries, v.dims[3])),
            q,
            k,
            v,
            *masks,
            causal=as_bool("causal", causal),
            scale=as_wide_float("scale", scale, q.dtype),
        )

    def _attention_mask(self, mask: Operand, q: Value, keys: int) -> Value:
        """A kernel sees a mask of rank 4, whose axes are whole or have size 1."""
        is_float_data = host.is_untyped(mask) and host.default_dtype(mask) in FLOAT
        mask = self.as_value(mask, dtypes.accumulator(q.dtype) if is_float_data else None)
        self._typed("mask", mask, frozenset({dtypes.bool_, q.dtype, dtypes.accumulator(q.dtype)}))
        scores, dims = (*q.dims[:3], keys), (1,) * (4 - mask.rank) + mask.dims
        if len(dims) > 4 or any(
            differ(n, whole) and differ(n, 1) for n, whole in zip(dims, scores, strict=True)
        ):
            raise ShapeError(f"mask has sizes {mask.dims}; expected them to broadcast to {scores}")
        return self._function.reshape(mask, dims=dims)


@default_body("attention")
def _attention(
    f: Function,
    q: Value,
    k: Value,
    v: Value,
    mask: Value | None = None,
    *,
    causal: bool,
    scale: float,
) -> Value:
    (batch, heads, queries, _), (_, key_heads, keys, depth) = q.dims, v.dims
    if 0 in (batch, heads, queries, keys, depth):
        return f.full(0, shape=q.shape.with_dims((batch, heads, queries, depth)))

    def product(x: Value, y: Value, axis: int) -> Value:
        # The heads of a group become more rows, so that their keys are not copied.
        rows = f.reshape(x, dims=(batch, key_heads, heads // key_heads * queries, x.dims[3]))
        result = f.dot_general(rows, y, contracting_axes=([3], [axis]), batch_axes=([0, 1], [0, 1]))
        return f.reshape(result, dims=(batch, heads, queries, result.dims[3]))

    scores, values = product(widen(q), widen(k), 3) * scale, widen(v)
    visible = mask
    if mask is not None and mask.dtype != dtypes.bool_:
        scores, visible = scores + widen(mask), mask != -math.inf
    if causal:
        grid = Shape("int32", (queries, keys))
        earlier = f.iota(shape=grid, axis=1) <= f.iota(shape=grid, axis=0) + (keys - queries)
        visible = earlier if visible is None else visible & earlier
    if visible is not None:
        scores = f.where(visible, scores, -math.inf)

    peak = f.reduce_max(scores, axes=3, keep_dims=True)
    weights = f.exp(below_peak(f, scores, f.where(peak == -math.inf, 0, peak)))
    total = f.reduce_sum(weights, axes=3, keep_dims=True)
    weights = weights / f.where(total == 0, 1, total)
    if visible is None:
        return f.convert(product(weights, values, 2), dtype=q.dtype)

    # 0 * inf is NaN, so values that are not finite stay out of the product. They are then added
    # back for the queries that see them, with a NaN counting as both infinities.
    finite = abs(values) < math.inf
    result = product(weights, f.where(finite, values, 0), 2)
    seen = f.broadcast_to(f.convert(visible, dtype=values.dtype), dims=scores.dims)
    for infinity, others in ((math.inf, values < math.inf), (-math.inf, values > -math.inf)):
        count = product(seen, f.convert(~others, dtype=values.dtype), 2)
        result = f.where(count > 0, result + infinity, result)
    return f.convert(result, dtype=q.dtype)
