"""Checks that contenders agree, then times them in turns, so that noise falls on all alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

_TURN_SECONDS = 0.03  # A quick contender is called this long in each turn.
_REST_SECONDS = 0.06  # Lets the threads of the last contender stop spinning.


@dataclass(frozen=True)
class Row:
    """Ways to compute one result. Each returns it finished."""

    name: str
    contenders: Mapping[str, Callable[[], Any]]
    tolerance: float = 1e-4
    """On the largest difference from the first contender, relative to its largest magnitude."""
    per_call: int = 1
    """How many of the things being timed one call does."""


@dataclass(frozen=True)
class Timing:
    """The median time of one contender, and the median over turns of its time over the first's."""

    seconds: float
    ratio: float


def check(row: Row) -> None:
    """Raises unless every contender gives the first one's result."""
    results = {name: np.array(run(), np.float64) for name, run in row.contenders.items()}
    ours = next(iter(results.values()))
    for name, theirs in results.items():
        allowed = row.tolerance * np.abs(ours).max()
        if theirs.shape != ours.shape or not np.abs(theirs - ours).max() <= allowed:
            raise AssertionError(f"{row.name}: {name} gives another result")


def measure(row: Row, turns: int) -> dict[str, Timing]:
    """The timing of each contender."""
    check(row)
    names = list(row.contenders)
    times: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(turns):
        for name in names if turn % 2 else reversed(names):
            time.sleep(_REST_SECONDS)
            times[name].append(_one_turn(row.contenders[name]) / row.per_call)
    return {
        name: Timing(statistics.median(own), float(np.median(np.divide(own, times[names[0]]))))
        for name, own in times.items()
    }


def _one_turn(run: Callable[[], Any]) -> float:
    run()  # The contender before has emptied the caches.
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < _TURN_SECONDS or not calls:
        run()
        calls += 1
    return elapsed / calls
