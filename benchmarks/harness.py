"""Checks that contenders agree, then times them in turns, so that noise falls on all alike."""

import math
import statistics
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_TURN_SECONDS = 0.03  # A quick contender is called this long in each turn.
_SLOW_SECONDS = 0.1  # A call this long gains nothing from warm caches.
_NAP_SECONDS = 0.02  # Some systems count CPU time in steps of 10 ms.
_MOST_NAPS = 20


@dataclass(frozen=True)
class Viewed:
    """A contender whose result needs work, which is not timed, before it can be compared."""

    run: Callable[[], Any]
    view: Callable[[Any], Sequence[Any]]
    """From what `run` returns to a list of arrays."""

    def __call__(self) -> Any:
        return self.run()


@dataclass(frozen=True)
class Row:
    """Ways to compute one result. Each returns it finished."""

    name: str
    contenders: Mapping[str, Callable[[], Any]]
    tolerance: float = 1e-4
    """On the largest difference from the first contender, relative to its largest magnitude.

    Integer arrays must be equal.
    """
    per_call: int = 1
    """How many of the things being timed one call does."""
    budget: float = math.inf
    """A contender that has run for this many seconds sits out the remaining turns."""
    expected: Callable[[], Any] | None = None
    """Gives the right result, if that is not to be taken from the first contender."""
    unchecked: Collection[str] = ()
    """Contenders that do the same work for another result. The note says why."""
    note: str = ""
    floor: float | None = None
    """The seconds that its matmuls and convolutions take at the machine's best matmul rate."""


@dataclass(frozen=True)
class Timing:
    """The median time of one contender, and the median over turns of its time over the first's.

    If the two had unequal numbers of turns, the ratio is that of their medians.
    """

    seconds: float
    ratio: float
    turns: int


def check(row: Row) -> None:
    """Raises unless every contender gives the right result. Each is thereby compiled."""
    right = _arrays(row.expected) if row.expected else None
    for name, run in row.contenders.items():
        result = _arrays(run)
        right = result if right is None else right
        if name not in row.unchecked and (fault := _fault(result, right, row.tolerance)):
            raise AssertionError(f"{row.name}: {name} gives another result: {fault}")


def measure(row: Row, turns: int) -> dict[str, Timing]:
    """The timing of each contender."""
    check(row)
    names = list(row.contenders)
    times: dict[str, list[float]] = {name: [] for name in names}
    spent = dict.fromkeys(names, 0.0)
    for turn in range(turns):
        for name in names if turn % 2 else reversed(names):
            if spent[name] < row.budget:
                rest()
                start = time.perf_counter()
                times[name].append(one_turn(row.contenders[name]) / row.per_call)
                spent[name] += time.perf_counter() - start
    return {name: _timing(own, times[names[0]]) for name, own in times.items()}


def rest() -> None:
    """Waits until the threads of the last contender have stopped spinning."""
    for _ in range(_MOST_NAPS):
        start = time.process_time()
        time.sleep(_NAP_SECONDS)
        if time.process_time() - start < _NAP_SECONDS / 4:
            return


def one_turn(run: Callable[[], Any]) -> float:
    """The seconds that one call takes."""
    run = run.run if isinstance(run, Viewed) else run
    start = time.perf_counter()
    run()  # The contender before has emptied the caches.
    if (elapsed := time.perf_counter() - start) > _SLOW_SECONDS:
        return elapsed
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < _TURN_SECONDS or not calls:
        run()
        calls += 1
    return elapsed / calls


def _timing(own: Sequence[float], first: Sequence[float]) -> Timing:
    seconds = statistics.median(own)
    if len(own) != len(first):
        return Timing(seconds, seconds / statistics.median(first), len(own))
    return Timing(seconds, float(np.median(np.divide(own, first))), len(own))


def _arrays(run: Callable[[], Any]) -> list[Any]:
    return [np.array(x) for x in (run.view(run()) if isinstance(run, Viewed) else [run()])]


def _fault(result: Sequence[Any], right: Sequence[Any], tolerance: float) -> str:
    if (shapes := [x.shape for x in result]) != (wanted := [x.shape for x in right]):
        return f"shapes {shapes}; expected {wanted}"
    for i, (x, y) in enumerate(zip(result, right, strict=True)):
        allowed = 0 if y.dtype.kind in "biu" else tolerance * np.abs(y).max()
        if not (gap := np.abs(np.subtract(x, y, dtype=np.float64)).max()) <= allowed:
            return f"array {i} is off by {gap:.3g}; expected at most {allowed:.3g}"
    return ""
