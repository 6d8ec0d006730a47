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
    k, v = (np.repeat(x, q.shape[1] // max(x.shape[1], 1), axis=1) for x in (k, v))
    scores = q @ k.mT * scale
    queries, keys = scores.shape[2:]
    visible = np.tri(queries, keys, keys - queries if causal else keys, dtype=bool)
    if mask is not None and mask.dtype == bool:
        visible = visible & mask
    elif mask is not None:
        scores, visible = scores + mask, visible & (mask != -np.inf)

    scores = np.where(visible, scores, -np.inf)
    peak = scores.max(-1, keepdims=True, initial=-np.inf)
    weights = np.exp(scores - peak)
    weights = np.where(peak == -np.inf, 0, weights / weights.sum(-1, keepdims=True))
    if np.isfinite(v).all():
        return np.asarray(weights @ v)
    # A matrix product would let 0 * NaN through from hidden values.
    terms = weights[..., None] * v[:, :, None]
    return np.asarray(terms.sum(3, where=visible[..., None]))


KERNELS = {"attention": widened(attention)}
