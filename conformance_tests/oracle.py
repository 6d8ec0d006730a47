"""Decides whether a backend's results for a program are right.

The reference runs the program once as it is, and again with every op pushed to each edge of its
bound. A result is right if it lies among those runs. For one op that is exactly its bound. For
several, errors are carried through as the ops themselves carry them, and a near-tie in a
comparison shows as runs that differ.
"""

import functools
from collections.abc import Sequence

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests import catalogue
from conformance_tests.straying import Memo, StrayingBackend, parts
from reference_backend.precision import wide

# With several inexact ops, a few runs cannot try every combination of their errors.
_RANDOM_RUNS = 4
_SPREAD_FACTOR = 3

_FLUSHES = (("operands", "results"), ("operands",), ("results",))


class Oracle:
    """The right answers to `program` on `inputs`. It has no effects.

    `random_runs` asks for that many runs that stray at random, which are what finds a near-tie.
    """

    def __init__(
        self,
        program: ca.Program,
        inputs: Sequence[HostArray],
        *,
        flushes_subnormals: bool,
        random_runs: int = 0,
    ) -> None:
        self._random_runs = random_runs
        self._program, self._inputs, self._flushes = program, inputs, flushes_subnormals
        nodes = [(catalogue.records()[node.op].bound, node.attributes) for node in program.walk()]
        self._keeps_bits = all(bound and bound.keeps_bits for bound, _ in nodes)
        self._signed_zeros = all(bound and bound.counts_zero_signs(a) for bound, a in nodes)
        self._met_subnormals = self._several = False
        self._runs_by_flush: dict[tuple[str, ...], list[list[HostArray]]] = {}
        self._memos: dict[str, Memo] = {}
        self.results = self._run(0)
        """The reference's own results."""

    def wrong(self, index: int, actual: HostArray, known: HostArray | None = None) -> HostArray:
        """Marks the elements of `actual`, output `index`, that are out of bounds.

        With a `known` answer, the bounds are put around that and not around the reference's.
        """
        expected = self.results[index] if known is None else known
        if self._keeps_bits:
            return np.asarray(_bits(actual) != _bits(expected))
        with np.errstate(all="ignore"):
            right = _same(actual, expected, self._signed_zeros)
            if not right.all():
                right = right | self._within(index, actual, expected, ())
            for flush in _FLUSHES if self._met_subnormals else ():
                if right.all():
                    break
                flushed = self._runs(flush)[0][index]
                agrees = _same(self.results[index], expected, signed_zeros=False)
                changed = _bits(flushed) != _bits(self.results[index])
                right = right | (agrees & self._within(index, actual, flushed, flush))
                right = right | (agrees & changed & _same(actual, flushed, signed_zeros=False))
        return np.asarray(~right)

    def _within(
        self, index: int, actual: HostArray, centre: HostArray, flush: tuple[str, ...]
    ) -> HostArray:
        runs = [run[index] for run in self._runs(flush)]
        factor = _SPREAD_FACTOR if self._several else 1
        if actual.dtype not in dtypes.COMPLEX:
            return _among(actual, centre, runs, factor, self._signed_zeros)
        inside = _among(parts(actual), parts(centre), list(map(parts, runs)), factor, False)
        return np.asarray(inside.all(-1) | _same(actual, centre, signed_zeros=False))

    def _runs(self, flush: tuple[str, ...]) -> list[list[HostArray]]:
        """The exact run, then those that stray."""
        if flush not in self._runs_by_flush:
            runs = [self._run(0, flush) if flush else self.results]
            runs += [self._run(1, flush), self._run(-1, flush)]
            count = max(self._random_runs, _RANDOM_RUNS * self._several)
            runs += [self._run(None, flush, seed) for seed in range(count)]
            self._runs_by_flush[flush] = runs
        return self._runs_by_flush[flush]

    def _run(
        self, direction: int | None, flush: tuple[str, ...] = (), seed: int = 0
    ) -> list[HostArray]:
        backend = StrayingBackend(
            self._program,
            direction,
            seed=seed,
            flushes=self._flushes,
            flush=flush,
            memos=self._memos,
        )
        results = [np.asarray(buffer) for buffer in backend.executable(*self._inputs)]
        self._met_subnormals |= backend.met_subnormals
        self._several |= len(backend.strayed) > 1
        return results


def _bits(x: HostArray) -> HostArray:
    return x.astype(np.int8) if x.dtype in dtypes.INT4 else np.array(x).view(f"V{x.itemsize}")


def _same(x: HostArray, y: HostArray, signed_zeros: bool) -> HostArray:
    """Equal, with all NaNs alike. So are all complex numbers that are not finite."""
    if x.dtype in dtypes.COMPLEX:
        return np.asarray((x == y) | (~np.isfinite(x) & ~np.isfinite(y)))
    if x.dtype not in dtypes.ANY_FLOAT:
        return np.asarray(x == y)
    x, y = wide(x), wide(y)
    equal = (x == y) & ((np.signbit(x) == np.signbit(y)) | (not signed_zeros))
    return np.asarray(equal | (np.isnan(x) & np.isnan(y)))


def _among(
    actual: HostArray, centre: HostArray, runs: list[HostArray], factor: int, signed_zeros: bool
) -> HostArray:
    """Whether `actual` lies as near `centre` as the `runs` lie to the first of them."""
    agrees = _same(centre, runs[0], signed_zeros)
    met = agrees & functools.reduce(np.logical_or, [_same(actual, x, signed_zeros) for x in runs])
    if actual.dtype not in dtypes.ANY_FLOAT:
        least, most = functools.reduce(np.minimum, runs), functools.reduce(np.maximum, runs)
        return np.asarray(met | (agrees & (least <= actual) & (actual <= most)))
    limit = dtypes.highest(actual.dtype)
    actual, centre, runs = wide(actual), wide(centre), list(map(wide, runs))
    least, most = functools.reduce(np.fmin, runs), functools.reduce(np.fmax, runs)
    below, above = runs[0] - least, most - runs[0]
    if factor > 1:
        below = above = factor * np.fmax(below, above)
    inside = (actual - centre <= above) & (centre - actual <= below) & (least < most)
    if signed_zeros and factor == 1:
        inside &= ~((actual == 0) & (centre == 0))
    unbounded = (least == -limit) & (most == limit)
    return np.asarray(met | inside | unbounded | _same(actual, centre, signed_zeros))
