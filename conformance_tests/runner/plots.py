"""Lays out the accuracy plots: the worst error in ULPs, against the size of the input."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from conformance_tests import catalogue
from conformance_tests.runner.accuracy import EXPONENT_LIMIT
from conformance_tests.runner.summary import Summary

LEFT, RIGHT, TOP, BOTTOM = 40, 284, 8, 118
X_TICKS = (-20, -10, 0, 10, 20)
_CEILINGS = (4, 16, 256, 65536, 2**32, 2**64)


class Plot(NamedTuple):
    """One op's plot, in the units of its SVG."""

    op: str
    bound: str
    worst: dict[str, float]
    lines: dict[str, str]
    """The points of each dtype's line."""
    y_ticks: dict[str, float]


def x_of(exponent: float) -> float:
    """Where an input of two to this power lies."""
    return round(LEFT + (RIGHT - LEFT) * (exponent + EXPONENT_LIMIT) / (2 * EXPONENT_LIMIT), 1)


def of(summary: Summary) -> Iterator[Plot]:
    """A plot for each op that has a bound in ULPs."""
    for op, cells in summary.rows.items():
        curves: dict[str, dict[float, float]] = {}
        for dtype, outcomes in cells.items():
            for exponent, error in (pair for x in outcomes for pair in x.ulps):
                curve = curves.setdefault(str(dtype), {})
                curve[exponent] = max(error, curve.get(exponent, 0))
        if curves and (bound := catalogue.records()[op].bound):
            yield _plot(op, bound.text, curves)


def _plot(op: str, bound: str, curves: dict[str, dict[float, float]]) -> Plot:
    worst = {dtype: max(curve.values()) for dtype, curve in curves.items()}
    ceiling = next((n for n in _CEILINGS if n >= max(worst.values())), _CEILINGS[-1])

    def y_of(error: float) -> float:
        share = math.log1p(min(error, ceiling)) / math.log1p(ceiling)
        return round(BOTTOM - (BOTTOM - TOP) * share, 1)

    lines = {
        dtype: " ".join(f"{x_of(e)},{y_of(curve[e])}" for e in sorted(curve))
        for dtype, curve in curves.items()
    }
    ticks = [0, 1, math.isqrt(ceiling), ceiling] if ceiling <= 256 else [0, ceiling**0.5, ceiling]
    return Plot(op, bound, worst, lines, {f"{n:.3g}".replace("+0", ""): y_of(n) for n in ticks})
