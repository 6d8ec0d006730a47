"""A chart of the speedups of a group's rows."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks import summary
from benchmarks.contenders import JAX
from benchmarks.tables import Run, counterpart

_TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 1000)


def draw(runs: Sequence[Run], group: str, path: Path) -> None:
    """The suffix of `path` sets the format."""
    records = [r for r in runs[0]["rows"] if r["group"] == group and "timings" in r]
    figure = Figure(figsize=(10, 1.5 + 0.19 * len(records)), layout="constrained")
    axes = figure.subplots()

    def plot(ratios: Sequence[float | None], label: str, marker: str, colour: str) -> None:
        if points := [(x, i) for i, x in enumerate(ratios) if x]:
            xs, ys = zip(*points, strict=True)
            axes.plot(xs, ys, marker, color=colour, markersize=5, label=label)

    for run, colour in reversed(list(zip(runs, ("#0072b2", "#9ccbe8"), strict=False))):
        ratios = [summary.speedup(counterpart(record, run), JAX) for record in records]
        plot(ratios, f"against {JAX} {run['jax']}", "o", colour)
    ratios = [summary.speedup(record, summary.FASTEST) for record in records]
    plot(ratios, f"against {summary.FASTEST}", "x", "#d55e00")
    plot([summary.ceiling(record) for record in records], f"ceiling against {JAX}", "|", "black")
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xticks([x for x in _TICKS if axes.get_xlim()[0] <= x <= axes.get_xlim()[1]])
    axes.set_xlabel("Their time over ours: right of the line, we are faster")
    axes.set_yticks(range(len(records)), [record["name"] for record in records], fontsize=8)
    axes.set_ylim(len(records), -1)
    axes.tick_params(axis="x", top=True, labeltop=True)
    axes.grid(color="#eeeeee")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path)
