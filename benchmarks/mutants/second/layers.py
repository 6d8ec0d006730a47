"""Activations, norms, attention and pools."""

import math
from typing import Any

import numpy as np
from scipy import special

from benchmarks.mutants.arrays import (
    bools,
    f16,
    f32,
    f64,
    full,
    noise,
    ramp,
)
from benchmarks.mutants.faults import (
    Function,
    before,
    big,
    having,
    only,
    patch,
    setting,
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
from reference_backend.precision import narrow, wide


def _base_two(right: Function, x: HostArray, *, axis: int) -> Any:
    scaled = wide(x * np.float32(math.log2(math.e))) * math.log(2)
    return narrow(right(np.where(np.isfinite(scaled), scaled, x), axis=axis), x.dtype)


def _zero_rows(right: Function, x: HostArray, *, axis: int) -> Any:
    return np.where((x == -np.inf).all(axis, keepdims=True), np.zeros_like(x), right(x, axis=axis))


def _causal_by(last_key: Function) -> Broken:
    """Query `i` sees up to `last_key(i, keys - queries)`."""

    def kernel(
        right: Function,
        q: HostArray,
        k: HostArray,
        v: HostArray,
        mask: Any = True,
        *,
        causal: bool,
        scale: float,
    ) -> Any:
        queries, keys = q.shape[2], k.shape[2]
        seen = np.arange(keys) <= last_key(np.arange(queries)[:, None], keys - queries)
        mask = (
            seen & mask if np.asarray(mask).dtype == bool else np.where(seen, wide(mask), -np.inf)
        )
        return right(q, k, v, mask, causal=False, scale=scale)

    return having(kernel, causal=True)


def _short_mean(
    right: Function, x: HostArray, scale: HostArray, offset: HostArray, **a: Any
) -> Any:
    rows = np.moveaxis(wide(x), a["feature_axis"], 0).reshape(len(scale), -1)
    y, _, variance = right(x, scale, offset, **a)
    whole = rows.shape[1] // 256 * 256 or rows.shape[1]
    return y, narrow(rows[:, :whole].sum(1) / rows.shape[1], scale.dtype), variance


def _last_nan(right: Function, grad: HostArray, x: HostArray, **a: Any) -> Any:
    # Finite numbers keep their order, and NaNs rank above them by their position.
    ranks = np.unique(wide(x), return_inverse=True)[1].reshape(x.shape)
    ranks = np.where(np.isnan(x), x.size + np.arange(x.size).reshape(x.shape), ranks)
    return right(grad, ranks.astype(np.float64), **a)


def _by_prefix_sums(right: Function, x: HostArray, **a: Any) -> Any:
    axis = int(np.argmax(a["window"]))
    return right(np.diff(x.cumsum(axis), axis=axis, prepend=np.float32(0)), **a)


def _pool(*window: int, **changes: Any) -> dict[str, Any]:
    return {"window": window, "layout": "NCW"} | changes


_TWO_KEYS = full(1, 1, 1, 2, 1), ramp(1, 1, 2, 1)

MUTANTS: list[Mutant] = [
    precision(
        "softmax",
        "float32 scales by log2(e) before it shifts",
        only("float32", _base_two),
        f32(50000, 50001, 50002.5),
    ),
    edge("softmax", "a row of -inf gives zeros", _zero_rows, f32(-np.inf, -np.inf)),
    precision(
        "gelu",
        "float64 has the tanh form's constants in float32",
        only(
            "float64",
            having(
                patch(
                    np.isfinite,
                    lambda x: (
                        x
                        * special.expit(
                            2
                            * float(np.float32(math.sqrt(2 / math.pi)))
                            * (x + float(np.float32(0.044715)) * x**3)
                        )
                    ),
                ),
                approximate=True,
            ),
        ),
        f64(-1),
        approximate=True,
    ),
    one_dtype(
        "silu",
        "exp(-x) overflows in float16",
        only("float16", patch(lambda x: x < -11.09, -0.0)),
        f16(-11.2),
    ),
    precision(
        "attention",
        "the scale of float64 is a float32",
        only("float64", setting(scale=lambda scale: float(np.float32(scale)))),
        *[noise(1, 1, 4, 3, dtype="float64")] * 3,
    ),
    attribute(
        "attention",
        "causal lines up with the first key if there are more queries",
        _causal_by(lambda i, lead: i + max(lead, 0)),
        full(1, 1, 1, 3, 1),
        *_TWO_KEYS,
        causal=True,
    ),
    large(
        "attention",
        "causal counts queries from the start of their block of 128",
        _causal_by(lambda i, lead: i % 128 + lead),
        *[noise(1, 1, 130, 1)] * 3,
        causal=True,
    ),
    constants(
        "attention",
        "a known mask is read from its first batch",
        when(
            lambda *xs, **a: xs[3].ndim == 4 and xs[3].size,
            before(lambda mask: np.broadcast_to(mask[:1], mask.shape), 3),
        ),
        full(1, 2, 1, 1, 1),
        full(1, 2, 1, 2, 1),
        ramp(2, 1, 2, 1),
        bools([[[True, True]]], [[[True, False]]]),
        trigger=operand(3),
    ),
    attribute(
        "batch_norm_inference",
        "takes axis 1 for a feature axis 0 of its length",
        when(
            lambda x, *xs, feature_axis, **a: feature_axis == 0 and x.shape[1:2] == x.shape[:1],
            setting(feature_axis=1),
        ),
        ramp(2, 2),
        *[f32(1, 3)] * 4,
        feature_axis=0,
    ),
    large(
        "batch_norm_training",
        "the mean that it returns misses the tail of a large batch",
        only(dtypes.FLOAT, big(_short_mean)),
        ramp(4200, 1),
        f32(1),
        f32(0),
    ),
    attribute(
        "layer_norm",
        "epsilon is the default on any axis but the last",
        when(lambda x, *xs, axis, **a: axis < x.ndim - 1, setting(epsilon=1e-5)),
        ramp(2, 2),
        f32(1, 1),
        f32(0, 0),
        axis=0,
        epsilon=0.5,
    ),
    attribute(
        "max_pool",
        "the odd element of padding goes to the low end",
        setting(
            padding=lambda pairs: tuple(
                (high, low) if high == low + 1 else (low, high) for low, high in pairs
            )
        ),
        ramp(1, 1, 3),
        **_pool(2, padding="same"),
    ),
    edge(
        "avg_pool",
        "a window of padding alone gives 0",
        lambda right, x, **a: np.where(
            np.isnan(right(np.ones_like(x), **a)), np.zeros((), x.dtype), right(x, **a)
        ),
        ramp(1, 1, 2),
        **_pool(2, padding=[(2, 0)]),
    ),
    precision(
        "avg_pool",
        "float32 takes differences of running sums",
        only(
            "float32", when(lambda x, **a: x.ndim and np.isfinite(np.abs(x).sum()), _by_prefix_sums)
        ),
        f32([[1e8, 1, 1, 1]]),
        **_pool(2),
    ),
    ties(
        "max_pool_gradient",
        "the last NaN wins",
        _last_nan,
        f32([[1]]),
        f32([[np.nan, np.nan]]),
        **_pool(2),
    ),
]
