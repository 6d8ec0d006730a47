"""Finds the elements of a program's results that the rules do not pin down.

The oracle follows rounding errors. A long program can also turn the sign of a NaN or of a zero, or
one flushed subnormal, into any number at all. So here the reference takes every liberty at random.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.program import Attributes
from conformance_tests import catalogue
from conformance_tests.straying import StrayingBackend, flush_subnormals, from_parts, parts
from reference_backend import ReferenceBackend
from reference_backend.precision import narrow, wide

_RUNS = 48
_SPREAD_FACTOR = 4
# An element that strays by this share of its size has no digits left to judge.
_UNSTABLE = 0.25


def unexplained(
    program: ca.Program,
    inputs: Sequence[HostArray],
    results: Sequence[HostArray],
    suspects: Sequence[HostArray],
    *,
    flushes_subnormals: bool,
) -> list[HostArray]:
    """Those of the `suspects` among `results` that no liberty accounts for."""
    exact = [np.asarray(x) for x in ReferenceBackend().compile(program)(*inputs)]
    left = list(suspects)
    for seed in range(_RUNS):
        if not any(wrong.any() for wrong in left):
            break
        run = _FreeBackend(program, seed, flushes_subnormals).executable(*inputs)
        with np.errstate(all="ignore"):
            explained = map(_explains, map(np.asarray, run), exact, results)
            left = [wrong & ~excused for wrong, excused in zip(left, explained, strict=True)]
    return left


def _explains(free: HostArray, exact: HostArray, actual: HostArray) -> HostArray:
    """Where `free` lies so far from `exact` that `actual` may be right too."""
    if exact.dtype in dtypes.COMPLEX:
        moved = np.abs(wide(free) - wide(exact))
        lost = np.isfinite(free) != np.isfinite(exact)
    elif exact.dtype in dtypes.ANY_FLOAT:
        free, exact, actual = wide(free), wide(exact), wide(actual)
        moved = np.abs(free - exact)
        lost = (np.isnan(free) != np.isnan(exact)) | (moved == np.inf)
        lost |= (actual == 0) & (free == 0) & (np.signbit(actual) == np.signbit(free))
    else:
        return np.asarray(free != exact)
    near = (moved > 0) & (np.abs(wide(actual) - wide(exact)) <= _SPREAD_FACTOR * moved)
    return np.asarray(lost | near | (moved > _UNSTABLE * np.abs(wide(exact))))


class _FreeBackend(StrayingBackend):
    """Each op chooses for itself how to stray, and whether to flush."""

    def __init__(self, program: ca.Program, seed: int, flushes: bool) -> None:
        super().__init__(program, None, seed=seed, flushes=flushes)

    def run_kernel(
        self,
        node: ca.Node,
        kernel: Callable[..., Any],
        operands: Sequence[HostArray],
        attributes: Attributes,
    ) -> Sequence[HostArray]:
        self._direction = (None, None, 1, -1, 0, 0)[self._rng.integers(6)]
        results = super().run_kernel(node, kernel, operands, attributes)
        bound = catalogue.records()[node.op].bound
        if bound is None or bound.keeps_bits:
            return results
        return [
            self._with_free_bits(x, signed_zeros=bound.counts_zero_signs(attributes))
            for x in results
        ]

    def _flushed(self, arrays: Sequence[HostArray], place: str) -> Sequence[HostArray]:
        if not self._flushes:
            return arrays
        return [np.where(self._some(x), flush_subnormals(x), x) for x in arrays]

    def _with_free_bits(self, x: HostArray, *, signed_zeros: bool) -> HostArray:
        """`x`, with other NaNs, and other zeros unless their sign counts."""
        if x.dtype in dtypes.COMPLEX:
            split = parts(x)
            others = self._rng.choice(np.array([np.nan, np.inf, -np.inf, 0, 1]), split.shape)
            is_free = ~np.isfinite(x) & ~np.isfinite(others).all(-1)
            split = np.where(is_free[..., None], narrow(others, split.dtype), split)
            return from_parts(self._with_free_bits(split, signed_zeros=False), x.dtype)
        if x.dtype not in dtypes.ANY_FLOAT:
            return x
        unsigned = dtypes.unsigned_like(x.dtype)
        bits, sign = np.array(x).view(unsigned), np.array(1 << (8 * x.itemsize - 1), unsigned)
        noise = self._rng.integers(0, sign, x.shape, unsigned)
        payloads = np.array(np.nan, x.dtype).view(unsigned) | np.where(self._some(x), noise, 0)
        bits = np.where(np.isnan(x), payloads, bits)
        flips = (np.isnan(x) | ((x == 0) & (not signed_zeros))) & self._some(x)
        return np.where(flips, bits ^ sign, bits).view(x.dtype)

    def _some(self, x: HostArray) -> HostArray:
        """Marks all elements, none or half: a reduction would average out halves alone."""
        return np.asarray(self._rng.random(x.shape) < self._rng.choice([0, 0.5, 1]))
