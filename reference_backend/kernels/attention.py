"""Scaled dot-product attention."""

import numpy as np

from compute_api.dtypes import HostArray
from reference_backend.precision import widened


def attention(
    q: HostArray,
    k: HostArray,
    v: HostArray,
    mask: HostArray | None = None,
    *,
    causal: bool,
    scale: float,
) -> HostArray:
    scores, visible = attention_scores(q, k, mask, causal=causal, scale=scale)
    peak = scores.max(-1, keepdims=True, initial=-np.inf)
    weights = np.exp(scores - peak)
    weights = np.where(peak == -np.inf, 0, weights / weights.sum(-1, keepdims=True))
    v = for_each_query_head(v, q)
    result: HostArray = weights @ np.where(np.isfinite(v), v, 0)
    # In the product, 0 * NaN would let hidden values through. So these go in one key at a time.
    for key in np.flatnonzero(~np.isfinite(v).all(axis=(0, 1, 3))):
        value = v[:, :, None, key]
        counts = visible[..., key, None] & ~np.isfinite(value)
        result += np.where(counts, weights[..., key, None] * value, 0)
    return result


def attention_scores(
    q: HostArray, k: HostArray, mask: HostArray | None = None, *, causal: bool, scale: float
) -> tuple[HostArray, HostArray]:
    """The scores, with -inf for each hidden key, and which keys each query sees."""
    scores = q @ for_each_query_head(k, q).mT * scale
    queries, keys = scores.shape[2:]
    visible = np.tri(queries, keys, keys - queries if causal else keys, dtype=bool)
    if mask is not None and mask.dtype == bool:
        visible = visible & mask
    elif mask is not None:
        scores, visible = scores + mask, visible & (mask != -np.inf)
    return np.where(visible, scores, -np.inf), visible


def for_each_query_head(x: HostArray, q: HostArray) -> HostArray:
    """Keys or values, with each head repeated for its group of query heads."""
    return np.repeat(x, q.shape[1] // max(x.shape[1], 1), axis=1)


KERNELS = {"attention": widened(attention)}
