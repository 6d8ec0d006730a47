"""Reads the trace that XLA's profiler writes."""

import bisect
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import jax

_NEW_TASK = "ThreadpoolListener::StartRegion"


class Event(NamedTuple):
    """A span of time, in seconds. The kernels of one call have the same `run`."""

    start: float
    end: float
    name: str
    run: object = None
    module: str = ""


def read_events(path: Path, prefix: str) -> tuple[list[Event], list[Event]]:
    """The annotations whose names have `prefix`, and the kernels, each in the order they start."""
    reader = _Reader(prefix)
    # jaxlib's own types warn as they are made, on Python 3.13.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for plane in jax.profiler.ProfileData.from_file(str(path)).planes:
            for thread in plane.lines:
                reader.read(thread)
    return sorted(reader.annotations), sorted(reader.kernels(), key=lambda kernel: kernel.start)


class _Reader:
    """A kernel that hands its work to other threads has a second event, for its end.

    The thread that finishes the work first runs the kernels that were waiting for it, and only then
    reports that end. So the true end is when the first of those starts.
    """

    def __init__(self, prefix: str) -> None:
        self.annotations: list[Event] = []
        self._prefix = prefix
        self._starts: list[tuple[Event, object]] = []
        self._ends: dict[object, tuple[float, list[float]]] = {}

    def read(self, thread: Any) -> None:
        in_this_task: list[float] = []
        for event in sorted(thread.events, key=lambda event: event.start_ns):
            start, end, stats = event.start_ns / 1e9, event.end_ns / 1e9, dict(event.stats)
            if event.name == _NEW_TASK:
                in_this_task = []
            elif event.name.startswith(self._prefix):
                self.annotations.append(Event(start, end, event.name.removeprefix(self._prefix)))
            elif "hlo_op" in stats:
                run, module = stats.get("run_id", start), stats.get("hlo_module", "")
                kernel = Event(start, end, stats["hlo_op"], run, module)
                self._starts.append((kernel, stats.get("_p")))
                in_this_task.append(start)
            elif event.name.startswith("end: ") and "_c" in stats:
                self._ends[stats["_c"]] = start, in_this_task

    def kernels(self) -> list[Event]:
        return [kernel._replace(end=self._end_of(kernel, link)) for kernel, link in self._starts]

    def _end_of(self, kernel: Event, link: object) -> float:
        reported, starts = self._ends.get(link, (kernel.end, []))
        following = bisect.bisect_left(starts, kernel.end)
        return max(kernel.end, min([reported, *starts[following : following + 1]]))
