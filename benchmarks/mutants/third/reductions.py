"""Reductions, scans, sorts and sliding windows."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import bf16, bools, f32, i32, noise, ramp, u32, u64
from benchmarks.mutants.faults import (
    HALF,
    Function,
    before,
    floats,
    long_axis,
    only,
    replacing,
    setting,
    via,
    when,
    zeros_swapped,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    edge,
    folded,
    large,
    one_dtype,
    precision,
    ties,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.regions import usual_op


def _rounded_carry(right: Function, x: HostArray, *, axis: int, reverse: bool) -> HostArray:
    lines = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
    blocks = [np.zeros_like(lines[:1])]
    for start in range(0, len(lines), 32):
        block = np.concatenate([blocks[-1][-1:], lines[start : start + 32]])
        blocks.append(right(block, axis=0, reverse=False)[1:])
    return np.moveaxis(np.concatenate(blocks[1:])[:: -1 if reverse else 1], 0, axis)


def _nan_stays_in_block(right: Function, x: HostArray, *, axis: int, **a: Any) -> HostArray:
    blocks = np.split(x, range(256, x.shape[axis], 256), axis)
    local = np.concatenate([right(block, axis=axis, **a) for block in blocks], axis)
    return np.where(np.isnan(local), local, right(replacing(np.isnan, np.inf)(x), axis=axis, **a))


def _last_of_lowest(right: Function, x: HostArray, *, axis: int) -> HostArray:
    unbeaten = (x == dtypes.lowest(x.dtype)).all(axis)
    return np.where(unbeaten, np.int32(x.shape[axis] - 1), right(x, axis=axis))


def _nans_by_payload(right: Function, x: HostArray, **a: Any) -> Any:
    bits = np.where(np.isnan(x), np.abs(x), x).view(dtypes.signed_like(x.dtype))
    _, indices = right(np.where(bits < 0, bits ^ dtypes.highest(bits.dtype), bits), **a)
    return np.take_along_axis(x, indices, a["axis"]), indices


def _second_key(right: Function, *xs: HostArray, axis: int, **a: Any) -> Any:
    order = np.argsort(xs[1], axis, kind="stable")
    return right(*[np.take_along_axis(x, order, axis) for x in xs], axis=axis, **a)


def _zeros_swapped(right: Function, *xs: HostArray, **a: Any) -> Any:
    return zeros_swapped(lambda *ys: right(*ys, **a)[0], *xs)


def _global_mean(right: Function, x: HostArray, **a: Any) -> HostArray:
    mean = right(x, **a | {"padding": ((0, 0),) * x.ndim})
    return np.broadcast_to(mean, right(x, **a).shape)


def _covers_input(x: HostArray, *, window: tuple[int, ...], **a: Any) -> bool:
    spans = [taps == size for taps, size in zip(window, x.shape, strict=True) if taps > 1]
    rest = zip(window, a["padding"], strict=True)
    return bool(x.size) and all(spans) and not any(sum(pair) for taps, pair in rest if taps == 1)


MUTANTS: list[Mutant] = [
    precision(
        "cumsum",
        "the carry between blocks of 32 has 16 bits",
        only(HALF, _rounded_carry),
        bf16(256, 1, *[0] * 30, -256),
        axis=0,
    ),
    edge(
        "reduce_mean",
        "with no element, 0",
        when(lambda x, **a: not x.size, lambda right, x, **a: np.zeros_like(right(x, **a))),
        f32(),
    ),
    edge(
        "max_pool_gradient",
        "a window of -inf sends nothing",
        lambda right, grad, x, **a: np.where(x == -np.inf, np.zeros_like(x), right(grad, x, **a)),
        ramp(1, 1, 1),
        f32([[-np.inf, -np.inf]]),
        window=[2],
        layout="NCW",
    ),
    attribute(
        "sort",
        "booleans are counted out, and ignore descending",
        only("bool", setting(descending=False)),
        bools(False, True),
        descending=True,
    ),
    attribute(
        "avg_pool",
        "a window the size of the input is global, whatever the padding",
        when(_covers_input, _global_mean),
        ramp(1, 3, 1),
        window=[3],
        strides=[1],
        padding="same",
        layout="NWC",
    ),
    ties(
        "argmax",
        "the last wins in a line of nothing but the lowest value",
        only(dtypes.REAL, _last_of_lowest),
        f32(-np.inf, -np.inf),
        axis=0,
    ),
    ties(
        "top_k",
        "the NaN with the greater payload comes first",
        floats(_nans_by_payload),
        u32(0x7FC00000, 0x7FC00001).view(np.float32),
        k=2,
    ),
    ties(
        "sort_by",
        "an integer second operand breaks ties",
        only(dtypes.INTEGER, _second_key, 1),
        f32(1, 1),
        i32(5, 3),
        call=lambda f, *xs: f.sort_by(lambda f, a, b, *_: a < b, *xs),
    ),
    ties(
        "reduce_window",
        "+0 beats -0 in a minimum",
        floats(when(lambda *xs, reducer, **a: usual_op(reducer) == "minimum", _zeros_swapped)),
        f32(0, -0.0),
        call=lambda f, x: f.reduce_window(lambda f, a, b: f.minimum(a, b), x, np.inf, window=2),
        check=lambda y: bool(np.signbit(y).all()),
    ),
    large(
        "cummin",
        "a NaN is not carried out of its block of 256",
        floats(long_axis(256, _nan_stays_in_block)),
        np.concatenate([f32(np.nan), noise(256)]),
        axis=0,
    ),
    large(
        "argmin",
        "positions are signed 16-bit integers",
        lambda right, x, **a: via("int16")(right(x, **a)),
        -ramp(2**15 + 1),
        axis=0,
    ),
    one_dtype(
        "reduce_min",
        "uint64 starts from the highest int64",
        only("uint64", before(lambda x: np.minimum(x, 2**63 - 1))),
        u64(2**63, 2**63 + 1),
    ),
    folded(
        "reduce_max",
        "folds from -inf with fmax, which passes over NaN",
        floats(before(replacing(np.isnan, -np.inf))),
        f32(1, np.nan),
    ),
]
