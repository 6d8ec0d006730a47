"""`profile`: which source lines the time of running programs goes to."""

from __future__ import annotations

import linecache
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from compute_api.errors import ArgumentError, ScopeError
from compute_api.location import Location
from compute_api.printing import short_place

T = TypeVar("T")

_SHOWN_LINES = 20
_SHOWN_OPS = 3
_SHOWN_SOURCE = 60


class Span(NamedTuple):
    """One run of a kernel, in seconds."""

    start: float
    end: float
    location: Location | None
    op: str
    holds_others: bool = False
    """Whether other kernels run inside it, as in a loop."""


class Line(NamedTuple):
    """The time of one source line, and of each kind of kernel that ran for it, longest first."""

    location: Location | None
    """None for work that a compiler added, such as copies."""
    seconds: float
    ops: dict[str, float]


class Profile:
    """What `profile` gives. It is filled in when its block ends. Print it for a table."""

    def __init__(self) -> None:
        self._times: dict[Location | None, dict[str, float]] = defaultdict(
            lambda: defaultdict(float)
        )

    @property
    def lines(self) -> list[Line]:
        """Each line that took time, longest first."""
        lines = [
            Line(location, sum(ops.values()), dict(sorted(ops.items(), key=lambda op: -op[1])))
            for location, ops in self._times.items()
        ]
        return sorted(lines, key=lambda line: -line.seconds)

    @property
    def seconds(self) -> float:
        """For how long any kernel ran. The times of the lines add up to it."""
        return sum(line.seconds for line in self.lines)

    def add(self, spans: Iterable[Span]) -> None:
        """Takes in spans of one clock. Kernels that run at once share that time equally.

        One that holds others gets only the time in which none of those runs.
        """
        kept = [span for span in spans if span.end > span.start]
        edges = [(at, i) for i, span in enumerate(kept) for at in (span.start, span.end)]
        kernels: dict[int, Span] = {}
        holders: dict[int, Span] = {}
        before = 0.0
        for now, index in sorted(edges):
            busy = list(kernels.values()) or list(holders.values())[-1:]
            for span in busy:
                self._times[span.location][span.op] += (now - before) / len(busy)
            group = holders if kept[index].holds_others else kernels
            if group.pop(index, None) is None:
                group[index] = kept[index]
            before = now

    def __repr__(self) -> str:
        lines, total = self.lines, self.seconds
        if not total:
            return "The profile is empty: no kernel ran in its block, or that has not ended."
        rows = [
            ("ms", "share", "line", "ops", "source"),
            *(_row(x, total) for x in lines[:_SHOWN_LINES]),
        ]
        if rest := lines[_SHOWN_LINES:]:
            rows.append(
                (*_figures(sum(x.seconds for x in rest), total), f"{len(rest)} more", "", "")
            )
        rows.append((*_figures(total, total), "all", "", ""))
        a, b, c, d, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
        return "\n".join(
            f"{r[0]:>{a}}  {r[1]:>{b}}  {r[2]:<{c}}  {r[3]:<{d}}  {r[4]}".rstrip() for r in rows
        )


def _figures(seconds: float, total: float) -> tuple[str, str]:
    return f"{seconds * 1e3:,.3f}", f"{seconds / total:.1%}"


def _row(line: Line, total: float) -> tuple[str, str, str, str, str]:
    ops = ", ".join([*line.ops][:_SHOWN_OPS] + ["..."] * (len(line.ops) > _SHOWN_OPS))
    if line.location is None:
        return *_figures(line.seconds, total), "(compiler)", ops, ""
    source = linecache.getline(*line.location).strip()[:_SHOWN_SOURCE]
    return *_figures(line.seconds, total), short_place(line.location), ops, source


class Recording:
    """A profile in the making, as a backend sees it."""

    def __init__(self, trace: str | os.PathLike[str] | None) -> None:
        self.profile, self.trace = Profile(), trace
        self._exits, self._lock = ExitStack(), threading.Lock()
        self._entered: dict[Hashable, Any] = {}
        self._spans: list[Span] = []
        self._is_finished = False

    def once(self, profiler: Callable[[Recording], AbstractContextManager[T]]) -> T | None:
        """Starts a backend's own `profiler`, unless it has been. It stops when the block ends.

        A call on another thread may come just too late for the block, and then gets None.
        """
        with self._lock:
            if self._is_finished:
                return None
            if profiler not in self._entered:
                self._entered[profiler] = self._exits.enter_context(profiler(self))
            entered: T = self._entered[profiler]
            return entered

    @contextmanager
    def timing(self, location: Location, op: str, holds_others: bool) -> Iterator[None]:
        """Counts the block as a run of `op`."""
        start = time.perf_counter()
        yield
        self._spans.append(Span(start, time.perf_counter(), location, op, holds_others))

    def finish(self) -> None:
        with self._lock:
            self._is_finished = True
            self._exits.close()
        self.profile.add(self._spans)


recording: Recording | None = None
"""That of the block that is running, in any thread. XLA has one profiler for a whole process."""
_one_at_a_time = threading.Lock()
_is_left_out = ContextVar("is_left_out", default=False)


def current() -> Recording | None:
    """The recording that a kernel which runs here and now counts for."""
    return None if _is_left_out.get() else recording


@contextmanager
def left_out() -> Iterator[None]:
    """Keeps what this thread runs in the block out of any profile."""
    token = _is_left_out.set(True)
    try:
        yield
    finally:
        _is_left_out.reset(token)


@contextmanager
def profile(*, trace: str | os.PathLike[str] | None = None) -> Iterator[Profile]:
    """Times every program that runs in the block, by the source lines that added its ops.

    On XLA the times are from XLA's own profiler, which leaves its files in the folder `trace`.

    >>> import compute_api as ca, numpy as np
    >>> with profile() as times:
    ...     _ = ca.jit(lambda f, x: f.sort(x))(np.float32([3, 1, 2]))
    >>> any("sort" in line.ops for line in times.lines)
    True
    """
    global recording
    if not isinstance(trace, str | os.PathLike | None):
        raise ArgumentError(f"profile got trace={trace!r}; expected the path of a folder")
    if trace is not None:
        try:
            Path(trace).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ArgumentError(f"profile cannot make a folder for its trace: {error}") from None
    own = Recording(trace)
    if not _one_at_a_time.acquire(blocking=False):
        raise ScopeError("a profile is running already; expected one at a time in a process")
    recording = own
    try:
        yield own.profile
    finally:
        recording = None
        try:
            own.finish()
        finally:
            _one_at_a_time.release()
