"""Products, transforms, solvers and the layers of networks."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import c64, f16, f32, f64, full, noise, ramp
from benchmarks.mutants.faults import (
    HALF,
    Function,
    before,
    floats,
    long_axis,
    only,
    setting,
    when,
    without_bits,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    edge,
    large,
    one_dtype,
    precision,
    unfolded,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.kernels.attention import attention_scores, for_each_query_head
from reference_backend.kernels.norms import along, rms_norm
from reference_backend.precision import narrow, wide


def _rounded_mean(
    right: Function, x: HostArray, scale: HostArray, offset: HostArray, *, axis: int, **a: Any
) -> HostArray:
    centred = wide(x) - wide(narrow(wide(x).mean(axis, keepdims=True), x.dtype))
    y = rms_norm(centred, wide(scale), axis=axis, **a) + along(wide(offset), axis, x.ndim)
    return narrow(y, x.dtype)


def _padded_row(right: Function, x: HostArray, scale: HostArray, *, axis: int, **a: Any) -> Any:
    extra = -x.shape[axis] % 32
    padding = [(0, extra * (i == axis)) for i in range(x.ndim)]
    scale = np.pad(np.broadcast_to(scale, x.shape[axis]), (0, extra))
    return right(np.pad(x, padding), scale, axis=axis, **a).take(range(x.shape[axis]), axis)


def _stale_blocks(
    right: Function, q: HostArray, k: HostArray, v: HostArray, *mask: HostArray, **a: Any
) -> HostArray:
    scores, _ = attention_scores(wide(q), wide(k), *map(wide, mask), **a)
    ends = np.minimum(np.arange(k.shape[2]) | 255, k.shape[2] - 1)
    weights = np.exp(scores - np.maximum.accumulate(scores, -1)[..., ends])
    y = weights @ for_each_query_head(wide(v), q) / weights.sum(-1, keepdims=True)
    return np.where(np.isfinite(y), narrow(y, q.dtype), right(q, k, v, *mask, **a))


def _single_reciprocals(right: Function, a: HostArray, b: HostArray, **form: bool) -> Any:
    rounded = 1 / wide((1 / a).astype(np.float32))
    usable = np.eye(a.shape[-1], dtype=bool) & np.isfinite(rounded) & (rounded != 0)
    return right(np.where(usable, rounded, a), b, **form)


def _diagonal_magnitudes(a: HostArray) -> HostArray:
    return np.where(np.eye(a.shape[-1], dtype=bool) & (a.real > 0), np.abs(a), a)


def _default_scaling(right: Function, x: HostArray, *, size: int, **a: Any) -> HostArray:
    y = right(x, size=size, **a)
    return narrow(wide(y) * (size / max(size // 2 * 2, 1)), y.dtype)


def _is_pointwise(x: HostArray, kernel: HostArray, **a: Any) -> bool:
    sizes = zip(a["layout"][1], kernel.shape, strict=True)
    return all(size == 1 for letter, size in sizes if letter not in "IO")


MUTANTS: list[Mutant] = [
    precision(
        "layer_norm",
        "the mean is rounded to 16 bits",
        only(HALF, _rounded_mean),
        f16(1024, 1025),
        call=lambda f, x: f.layer_norm(x, 1, 0),
    ),
    precision(
        "attention",
        "the product with float32 values uses TF32",
        only("float32", before(without_bits(13), 2)),
        *[noise(1, 1, 2, 2)] * 3,
    ),
    precision(
        "triangular_solve",
        "float64 keeps the reciprocals of the diagonal in float32",
        only("float64", _single_reciprocals),
        f64([3]),
        f64([1]),
    ),
    edge(
        "cholesky",
        "reads the magnitude of a diagonal that is not real",
        only(dtypes.COMPLEX, before(_diagonal_magnitudes)),
        c64([4 + 3j]),
    ),
    attribute(
        "conv_general",
        "a pointwise kernel has all its padding at the high end",
        when(_is_pointwise, setting(padding=lambda pairs: tuple((0, sum(p)) for p in pairs))),
        ramp(1, 2, 2, 1),
        ramp(1, 1, 1, 1),
        padding=[(1, 1), (0, 0)],
    ),
    attribute("irfft", "divides by the default size", _default_scaling, c64(3, 1 + 1j), size=3),
    attribute(
        "triangular_solve",
        "one unknown is a division, whatever unit_diagonal says",
        when(lambda a, b, **form: a.shape[-1] == 1, setting(unit_diagonal=False)),
        f32([2]),
        f32([1]),
        unit_diagonal=True,
    ),
    attribute(
        "attention",
        "loses the sign of the scale in taking its root",
        setting(scale=abs),
        *[noise(1, 1, 2, 2)] * 3,
        scale=-1.0,
    ),
    large(
        "rms_norm",
        "a long row counts its padding to whole vectors",
        long_axis(512, _padded_row),
        noise(513),
        call=lambda f, x: f.rms_norm(x, 1),
    ),
    large(
        "attention",
        "earlier blocks of 256 keys are not rescaled for a new maximum",
        when(lambda q, k, *xs, **a: q.size and k.shape[2] > 256, _stale_blocks),
        full(0.01, 1, 1, 1, 1),
        *[ramp(1, 1, 300, 1)] * 2,
    ),
    one_dtype(
        "dot_general",
        "a complex64 product of two vectors conjugates the first",
        only("complex64", when(lambda x, y, **a: x.ndim == y.ndim == 1, before(np.conj, 0))),
        c64(1j, 1),
        c64(1j, 2),
        contracting_axes=((0,), (0,)),
    ),
    constants(
        "batch_norm_inference",
        "a known scale goes under the root, and loses its sign",
        floats(before(np.abs, 1)),
        ramp(1, 2),
        call=lambda f, x: f.batch_norm_inference(x, f32(1, -1), 0, 0, 1),
        trigger=unfolded(1),
    ),
]
