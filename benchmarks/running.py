"""Runs the rows of a group, prints them, and gives a record of each."""

import dataclasses
import functools
import gc
import importlib
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks import harness, summary
from benchmarks.contenders import JAX, Selection
from benchmarks.summary import Record
from xla_backend import XlaBackend

# These list their rows as `CASES`, and build only those that are asked for.
LAZY = ("ops", "models", "footprint")
GROUPS = (
    *LAZY,
    "pretrained",
    "overhead",
    "jax_calls",
    "torch_calls",
    "guards",
    "donation",
    "reference",
)


def records(
    group: str, backend: XlaBackend, config: str, selection: Selection, turns: int
) -> Iterator[Record]:
    """With no turns, results are only checked. A row that fails does not stop the others."""
    for name, work in _jobs(group, backend, config, selection, turns):
        if selection.wants(name):
            print(name, flush=True)
            try:
                figures = work()
            except Exception as error:
                traceback.print_exc()
                figures = {"error": f"{type(error).__name__}: {error}".splitlines()[0]}
            yield {"group": group, "name": name, **figures}
            gc.collect()  # Between rows, so that the last one's arrays and threads are gone.


def _jobs(
    group: str, backend: XlaBackend, config: str, selection: Selection, turns: int
) -> Iterator[tuple[str, Callable[[], Record]]]:
    module = importlib.import_module(f"benchmarks.{group}")

    def run(name: str) -> Record:
        if group == "footprint":
            return _footprint(module.measure(name, config, selection.contenders))
        return _time(module.row(name, backend, selection.contenders), turns)

    if group in LAZY:
        return ((name, functools.partial(run, name)) for name in module.CASES)
    return ((row.name, functools.partial(_time, row, turns)) for row in module.rows(backend))


def _time(row: harness.Row, turns: int) -> Record:
    if not turns:
        harness.check(row)
        return {}
    timings = harness.measure(row, turns)
    for name, timing in timings.items():
        fewer = f"  (turns: {timing.turns})" if timing.turns < turns else ""
        print(f"  {name:<28}{_duration(timing.seconds)} {timing.ratio:6.2f}x{fewer}")
    figures = {name: dataclasses.asdict(timing) for name, timing in timings.items()}
    record = {"timings": figures, "floor": row.floor, "note": row.note}
    if row.floor:
        best = f"  (a ceiling of {x:.2f}x {JAX})" if (x := summary.ceiling(record)) else ""
        print(f"  {'its matmuls at the best rate':<28}{_duration(row.floor)}{best}")
    if row.note:
        print(f"  {row.note}")
    return record


def _footprint(figures: dict[str, Any]) -> Record:
    for name, own in figures.items():
        print(
            f"  {name:<28}{_duration(own['seconds'])}, {own['compile_seconds']:5.2f} s to compile, "
            f"{own['peak_bytes'] / 1e6:5.0f} MB at the peak"
        )
    return {"footprints": figures}


def _duration(seconds: float) -> str:
    return f"{seconds * 1e3:8.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:8.2f} us"
