"""Attention."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import full, noise, ramp
from benchmarks.mutants.faults import (
    HALF,
    Function,
    before,
    floats,
    having,
    only,
    replacing,
    setting,
    via,
    when,
)
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    attribute,
    constants,
    edge,
    large,
    one_dtype,
    operand,
    precision,
    ties,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.kernels.attention import for_each_query_head
from reference_backend.precision import narrow, wide


def _causal_by(diagonal: Function) -> Broken:
    def kernel(right: Function, q: HostArray, k: HostArray, v: HostArray, **a: Any) -> Any:
        queries, keys = q.shape[2], k.shape[2]
        mask = np.tri(queries, keys, diagonal(queries, keys), dtype=bool)
        return right(q, k, v, mask, causal=False, scale=a["scale"])

    return when(lambda *xs, causal, scale: causal and len(xs) == 3, kernel)


def _heads_cycle(
    right: Function, q: HostArray, k: HostArray, v: HostArray, *mask: HostArray, **a: Any
) -> Any:
    heads = np.arange(q.shape[1]) % k.shape[1]
    return right(q, k[:, heads], v[:, heads], *mask, **a)


def _scaled_queries(
    right: Function, q: HostArray, *xs: HostArray, causal: bool, scale: float
) -> Any:
    return right(narrow(wide(q) * scale, q.dtype), *xs, causal=causal, scale=1.0)


def _finite_mask(right: Function, *xs: HostArray, **a: Any) -> Any:
    return right(*xs[:3], xs[3] | ~xs[3].any(-1, keepdims=True), **a)


def _leaks(
    right: Function, q: HostArray, k: HostArray, v: HostArray, *mask: HostArray, **a: Any
) -> Any:
    poisoned = for_each_query_head(np.asarray(np.isinf(v).any(2, keepdims=True)), q)
    result = right(q, k, v, *mask, **a)
    return np.where(poisoned & np.isfinite(result), narrow(np.nan, q.dtype), result)


def _whole_blocks(right: Function, q: HostArray, k: HostArray, v: HostArray, **a: Any) -> Any:
    padding = [(0, 0), (0, 0), (0, -k.shape[2] % 64), (0, 0)]
    return right(q, np.pad(k, padding), np.pad(v, padding), **a)


_QKV = noise(1, 1, 2, 3), noise(1, 1, 4, 3), ramp(1, 1, 4, 3)
_HALF_QKV = [x.astype(np.float16) for x in _QKV]

MUTANTS: list[Mutant] = [
    attribute(
        "attention",
        "causal lines up with the first key, but for one query",
        _causal_by(lambda queries, keys: keys if queries == 1 else 0),
        *_QKV,
        causal=True,
    ),
    ties(
        "attention",
        "a lone query does not see its own position",
        _causal_by(lambda queries, keys: keys - queries - (queries == 1 < keys)),
        noise(1, 1, 1, 3),
        *_QKV[1:],
        causal=True,
    ),
    attribute(
        "attention",
        "a float mask turns causal off",
        only(dtypes.FLOAT, setting(causal=False), 3),
        *_QKV,
        noise(2, 4),
        causal=True,
    ),
    attribute(
        "attention",
        "a scale of 0 means the default",
        having(
            lambda right, q, *xs, **a: right(q, *xs, **a | {"scale": max(q.shape[3], 1) ** -0.5}),
            scale=0,
        ),
        *_QKV,
        scale=0.0,
    ),
    edge(
        "attention",
        "query heads cycle through the key heads",
        only(dtypes.FLOAT, _heads_cycle, 1),
        noise(1, 4, 1, 2),
        noise(1, 2, 2, 2),
        ramp(1, 2, 2, 2),
    ),
    precision(
        "attention",
        "rounds the scaled queries to 16 bits",
        only(HALF, _scaled_queries),
        *[noise(1, 1, 8, 3, dtype="float16")] * 3,
    ),
    edge(
        "attention",
        "a row that is all masked sees every key",
        only("bool", _finite_mask, 3),
        *_QKV,
        full(False, 2, 4, dtype="bool"),
    ),
    edge(
        "attention",
        "an infinity in a hidden value leaks",
        floats(_leaks),
        *_QKV[:2],
        np.where(_QKV[2] == 12, np.inf, _QKV[2]),
        causal=True,
    ),
    large(
        "attention",
        "pads many keys to whole blocks, unmasked",
        when(
            lambda q, k, v, *mask, causal, scale: k.shape[2] > 128 and not (mask or causal),
            _whole_blocks,
        ),
        noise(1, 1, 1, 2),
        noise(1, 1, 130, 2),
        ramp(1, 1, 130, 2),
    ),
    one_dtype(
        "attention",
        "rounds a float32 mask to float16",
        only("float16", only("float32", before(via("float16"), 3), 3)),
        *_HALF_QKV,
        noise(2, 4) + 1000,
    ),
    constants(
        "attention",
        "very negative entries of a mask become -inf",
        only(dtypes.FLOAT, before(replacing(lambda mask: mask <= -1e4, -np.inf), 3), 3),
        *_QKV,
        full(-1e4, 1, 1, 2, 4),
        trigger=operand(3),
    ),
]
