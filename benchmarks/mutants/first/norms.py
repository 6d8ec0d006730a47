"""Normalisation layers."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import bf16, f16, f32, full, noise, ramp
from benchmarks.mutants.faults import (
    Function,
    before,
    floats,
    formula,
    having,
    long_axis,
    only,
    setting,
    when,
)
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
from reference_backend.kernels.norms import along
from reference_backend.precision import wide


def _layer_norm_by(deviation: Function) -> Broken:
    def norm(
        x: HostArray, scale: HostArray, offset: HostArray, *, axis: int, epsilon: float
    ) -> Any:
        centred = wide(x) - wide(x).mean(axis, keepdims=True)
        scaled = centred / np.sqrt(deviation(wide(x), axis) + epsilon) * along(scale, axis, x.ndim)
        return scaled + along(offset, axis, x.ndim)

    return floats(formula(norm))


def _raw_moments(x: HostArray, axis: int) -> Any:
    return (x * x).mean(axis, keepdims=True) - x.mean(axis, keepdims=True) ** 2


def _half_squares(right: Function, x: HostArray, scale: HostArray, *, axis: int, **a: Any) -> Any:
    overflows = np.isinf(x * x).any(axis, keepdims=True) & np.isfinite(x)
    return np.where(overflows, np.zeros_like(x), right(x, scale, axis=axis, **a))


_ONE, _ZERO = full(1), full(0)

MUTANTS: list[Mutant] = [
    precision(
        "layer_norm",
        "the variance is E[x^2] - E[x]^2, in float64",
        _layer_norm_by(_raw_moments),
        ramp(3, dtype="float64") + 1e8,
        full(1, dtype="float64"),
        full(0, dtype="float64"),
    ),
    large(
        "layer_norm",
        "long rows divide by n - 1",
        long_axis(1024, _layer_norm_by(lambda x, axis: x.var(axis, keepdims=True, ddof=1))),
        noise(1025),
        _ONE,
        _ZERO,
    ),
    attribute(
        "layer_norm",
        "an epsilon of 0 means the default",
        setting(epsilon=lambda epsilon: epsilon or 1e-5),
        f32(0, 0.01),
        _ONE,
        _ZERO,
        epsilon=0.0,
    ),
    one_dtype(
        "rms_norm",
        "float16 squares overflow",
        only("float16", _half_squares),
        f16(300, 1),
        full(1, dtype="float16"),
    ),
    attribute(
        "rms_norm",
        "the default epsilon is 1e-6 for bfloat16",
        only("bfloat16", having(setting(epsilon=1e-6), epsilon=1e-5)),
        bf16(1e-3, 2e-3),
        full(1, dtype="bfloat16"),
    ),
    constants(
        "rms_norm",
        "drops a scale that is close to 1",
        when(lambda x, scale, **a: np.allclose(wide(scale), 1, atol=1e-3), before(np.ones_like, 1)),
        f32(1, 2),
        full(1.0005),
        trigger=operand(1),
    ),
]
