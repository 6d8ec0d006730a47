"""What the records of a run come to.

A record is a dict with a `group` and a `name`. It has `timings` or `footprints` by contender, or
else an `error`.
"""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from benchmarks.contenders import BRIDGES, JAX, OURS, PEERS

Record = Mapping[str, Any]

COMPARED = ("ops", "models")
FASTEST = "the fastest peer"
_WORST = 5


def fastest_peer(record: Record) -> str | None:
    timings = record.get("timings", {})
    return min(filter(timings.get, PEERS), key=lambda name: timings[name]["ratio"], default=None)


def speedup(record: Record, peer: str, contender: str = OURS) -> float | None:
    """The time of `peer` over that of `contender`, if both ran."""
    timings, name = record.get("timings", {}), fastest_peer(record) if peer == FASTEST else peer
    if name not in timings or contender not in timings:
        return None
    return float(timings[name]["ratio"] / timings[contender]["ratio"])


def ceiling(record: Record) -> float | None:
    """The speedup over `jax.jit` if only matmuls and convolutions took time, at the best rate."""
    if not record.get("floor") or JAX not in record["timings"]:
        return None
    return float(record["timings"][JAX]["seconds"] / record["floor"])


def footprint_ratio(record: Record, figure: str) -> float | None:
    """Ours over that of `jax.jit`, so that less is better."""
    figures = record.get("footprints", {})
    return figures[OURS][figure] / figures[JAX][figure] if JAX in figures else None


def lines(records: Sequence[Record]) -> Iterator[str]:
    """The summary, as a Markdown list."""
    for group in COMPARED:
        own = [record for record in records if record["group"] == group]
        for contender in (OURS, *BRIDGES):
            for peer in (JAX, FASTEST):
                ratios = sorted((x, r["name"]) for r in own if (x := speedup(r, peer, contender)))
                if not ratios:
                    continue
                mean = statistics.geometric_mean(x for x, _ in ratios)
                low, lower = (sum(x < limit for x, _ in ratios) for limit in (0.9, 0.5))
                yield (
                    f"- {group}, {contender} against {peer}: geometric mean {mean:.2f}x over "
                    f"{len(ratios)} rows; {low} under 0.9x, {lower} under 0.5x"
                )
                if contender == OURS:
                    yield from (f"  - {x:.2f}x {name}" for x, name in ratios[:_WORST])
        if ceilings := [x for record in own if (x := ceiling(record))]:
            mean = statistics.geometric_mean(ceilings)
            yield f"- {group}, the ceiling against {JAX}: geometric mean {mean:.2f}x"
    for figure, title in (("compile_seconds", "compile time"), ("peak_bytes", "peak memory")):
        if ratios := [(x, r["name"]) for r in records if (x := footprint_ratio(r, figure))]:
            mean, (most, name) = statistics.geometric_mean(x for x, _ in ratios), max(ratios)
            yield (
                f"- {title}, ours over that of {JAX}: geometric mean {mean:.2f}x; "
                f"at most {most:.2f}x ({name})"
            )
    for record in records:
        if "error" in record:
            yield f"- FAILED, and in no mean: {record['name']}: {record['error']}"
