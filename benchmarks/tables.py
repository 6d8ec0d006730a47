"""Markdown tables of one run, with a second run's ratios beside it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from benchmarks import summary
from benchmarks.contenders import BRIDGES, JAX, OURS
from benchmarks.summary import FASTEST, Record

Run = Mapping[str, Any]


def markdown(runs: Sequence[Run]) -> str:
    """A table for each group, and then each run's summary."""
    lines = []
    for group in (*summary.COMPARED, "footprint"):
        records = [r for r in runs[0]["rows"] if r["group"] == group and "error" not in r]
        cells = _footprint_cells if group == "footprint" else _timing_cells
        rows = [{"Row": record["name"]} | cells(record, runs[1:]) for record in records]
        if rows:
            lines += [f"### {group.capitalize()}", "", *_table(rows), ""]
        for note in dict.fromkeys(filter(None, (record.get("note") for record in records))):
            lines += [note, ""]
    for run in runs:
        lines += [f"### Summary on jax {run['jax']}", "", *summary.lines(run["rows"])]
        lines += [*(f"- {line}" for line in run["left_out"]), ""]
    return "\n".join(lines)


def counterpart(record: Record, run: Run) -> Record:
    """The same row in another run. It is empty if that has none."""
    key = record["group"], record["name"]
    return next((r for r in run["rows"] if (r["group"], r["name"]) == key), {})


def _timing_cells(record: Record, others: Sequence[Run]) -> dict[str, str]:
    def milliseconds(name: str | None) -> str:
        timing = record["timings"].get(name)
        return _number(timing["seconds"] * 1e3) if timing else ""

    peer = summary.fastest_peer(record)
    cells = {
        "Ours, ms": milliseconds(OURS),
        f"{JAX}, ms": milliseconds(JAX),
        "Fastest peer, ms": f"{milliseconds(peer)} {peer}" if peer else "",
        f"Against {JAX}": _ratio(summary.speedup(record, JAX)),
        "Ceiling": _ratio(summary.ceiling(record)),
        "Against the fastest": _ratio(summary.speedup(record, FASTEST)),
    }
    for bridge in BRIDGES:
        cells[f"{bridge} against {JAX}"] = _ratio(summary.speedup(record, JAX, bridge))
    for run in others:
        ratio = summary.speedup(counterpart(record, run), JAX)
        cells[f"Against {JAX} on {run['jax']}"] = _ratio(ratio)
    return cells


def _footprint_cells(record: Record, others: Sequence[Run]) -> dict[str, str]:
    cells, figures = {}, record["footprints"]
    for figure, title, unit, scale in (
        ("compile_seconds", "Compile", "s", 1),
        ("peak_bytes", "Peak", "MB", 1e-6),
    ):
        for name in (OURS, JAX):
            cell = _number(figures[name][figure] * scale) if name in figures else ""
            cells[f"{title}, {name}, {unit}"] = cell
        cells[f"{title} ratio"] = _ratio(summary.footprint_ratio(record, figure))
        for run in others:
            ratio = summary.footprint_ratio(counterpart(record, run), figure)
            cells[f"{title} ratio on {run['jax']}"] = _ratio(ratio)
    return cells | {"One call, ours, ms": _number(figures[OURS]["seconds"] * 1e3)}


def _table(rows: Sequence[Mapping[str, str]]) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    titles = [title for title in rows[0] if any(row[title] for row in rows)]
    yield line(titles)
    yield "|---" * len(titles) + "|"
    yield from (line(row[title] for title in titles) for row in rows)


def _number(x: float) -> str:
    return f"{x:,.0f}" if x >= 100 else f"{x:.3g}"


def _ratio(x: float | None) -> str:
    return "" if x is None else f"{x:.2f}x"
