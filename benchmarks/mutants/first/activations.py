"""Activation functions."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import f16, f32, full, noise
from benchmarks.mutants.faults import (
    HALF,
    Function,
    after,
    floats,
    formula,
    having,
    long_axis,
    only,
    patch,
    ragged_end,
    running_sum,
    setting,
    when,
)
from benchmarks.mutants.mutant import Broken, Mutant, attribute, edge, folded, large, precision
from compute_api.dtypes import HostArray
from reference_backend.precision import narrow, wide


def _half_sum(right: Function, x: HostArray, *, axis: int) -> HostArray:
    weights = np.exp(wide(x) - wide(x).max(axis, keepdims=True))
    return narrow(weights / wide(running_sum(narrow(weights, x.dtype), axis)), x.dtype)


def _shifted_by(peak: Function) -> Broken:
    def softmax(x: HostArray, *, axis: int) -> Any:
        weights = np.exp(wide(x) - peak(x, axis)).astype(x.dtype)
        return weights / wide(weights).sum(axis, keepdims=True)

    return floats(formula(softmax))


def _short_sum(x: HostArray, *, axis: int) -> Any:
    shifted = wide(x) - x.max(axis, keepdims=True)
    return shifted - np.log((np.exp(shifted) * ~ragged_end(x, axis, 8)).sum(axis, keepdims=True))


MUTANTS: list[Mutant] = [
    precision("softmax", "sums in 16 bits", only(HALF, _half_sum), full(0, 300, dtype="bfloat16")),
    edge(
        "softmax",
        "the running maximum starts at 0",
        _shifted_by(lambda x, axis: x.max(axis, keepdims=True, initial=0)),
        f32(-200, -201),
    ),
    large(
        "softmax",
        "shifts by the maximum of the first 1024",
        long_axis(
            1024, _shifted_by(lambda x, axis: x.take(range(1024), axis).max(axis, keepdims=True))
        ),
        np.append(full(0, 1024), f32(200)),
    ),
    attribute(
        "softmax",
        "takes the last axis for a middle one of its length",
        when(lambda x, axis: axis > 0 and x.shape[axis] == x.shape[-1], setting(axis=-1)),
        noise(1, 2, 2),
        axis=1,
    ),
    precision(
        "log_softmax",
        "is the log of a softmax that underflows",
        only("float32", after(lambda y: np.where(y < -87, np.log(np.exp(y)), y))),
        f32(0, -120),
    ),
    large(
        "log_softmax",
        "the sum of a long row misses its tail",
        long_axis(512, formula(_short_sum)),
        noise(519),
    ),
    attribute(
        "gelu",
        "always approximates in float16",
        only("float16", setting(approximate=True)),
        f16(-3),
    ),
    edge(
        "gelu",
        "the tanh form gives NaN at -inf",
        having(patch(np.isneginf, np.nan), approximate=True),
        f32(-np.inf),
        approximate=True,
    ),
    folded("silu", "folds as x e^x / (1 + e^x)", patch(lambda x: x > 709.8, np.nan), f32(800)),
]
