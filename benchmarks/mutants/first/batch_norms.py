"""Batch normalisation."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import f32, f64, noise, ramp
from benchmarks.mutants.faults import LARGE, Function, after, big, floats, only, setting, via, when
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    attribute,
    constants,
    large,
    one_dtype,
    operand,
    precision,
)
from compute_api.dtypes import HostArray
from reference_backend.kernels.batch_norms import as_rows
from reference_backend.precision import narrow


def _variance(of_rows: Function) -> Broken:
    def kernel(right: Function, x: HostArray, *vectors: HostArray, **a: Any) -> Any:
        y, mean, variance = right(x, *vectors, **a)
        return y, mean, narrow(of_rows(as_rows(x, a["feature_axis"])), variance.dtype)

    return floats(kernel)


def _raw_moments(rows: HostArray) -> Any:
    return np.square(rows).mean(1).astype(np.float32) - np.square(rows.mean(1)).astype(np.float32)


def _mean_of_blocks(rows: HostArray) -> Any:
    blocks = np.split(rows, range(LARGE, rows.shape[1], LARGE), axis=1)
    return sum(block.var(1) * block.shape[1] for block in blocks) / rows.shape[1]


_ONE = f32(1)

MUTANTS: list[Mutant] = [
    attribute(
        "batch_norm_inference",
        "raises epsilon to 1e-5",
        setting(epsilon=lambda epsilon: max(epsilon, 1e-5)),
        f32([3]),
        _ONE,
        _ONE,
        _ONE,
        f32(1e-3),
        epsilon=1e-8,
    ),
    constants(
        "batch_norm_inference",
        "folds a variance without epsilon if that looks small",
        when(
            lambda *xs, epsilon, feature_axis: (xs[4] > 1e4 * epsilon).all(), setting(epsilon=0.0)
        ),
        f32([30]),
        _ONE,
        _ONE,
        _ONE,
        _ONE,
        trigger=operand(4),
    ),
    precision(
        "batch_norm_training",
        "the variance that it returns cancels",
        only("float32", _variance(_raw_moments)),
        ramp(4, 1) + 9999,
        _ONE,
        _ONE,
    ),
    large(
        "batch_norm_training",
        "merges variances without their means",
        big(_variance(_mean_of_blocks)),
        ramp(5000, 1),
        _ONE,
        _ONE,
    ),
    one_dtype(
        "batch_norm_training",
        "the mean of float16 is rounded to it",
        only("float16", after(via("float16"), 1)),
        noise(7, 1, dtype="float16"),
        _ONE,
        _ONE,
    ),
    attribute(
        "batch_norm_gradient",
        "epsilon is always the default",
        setting(epsilon=1e-5),
        noise(3, 1),
        ramp(3, 1),
        _ONE,
        _ONE,
        _ONE,
        epsilon=1e-3,
    ),
    precision(
        "batch_norm_gradient",
        "dscale of float64 is kept in float32",
        only("float64", after(via("float32"), 1)),
        noise(3, 1, dtype="float64"),
        ramp(3, 1, dtype="float64"),
        f64(1),
        f64(1),
        f64(1),
    ),
]
