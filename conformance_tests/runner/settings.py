"""What a run was asked to do, and the tests that come of it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import compute_api as ca
from conformance_tests.runner import vectors
from conformance_tests.runner.filtering import parse, select
from conformance_tests.runner.known_failures import read_entries
from conformance_tests.runner.outcomes import Outcome
from conformance_tests.running import Mode
from conformance_tests.selection import Depth, modes_of

REQUIREMENTS = ("core", "all")
MAX_TIMEOUT = 86_400
MAX_JOBS = 256
_MOST_DEFAULT_JOBS = 8  # Each worker loads the backend, and takes its share of a device's memory.


class Job(NamedTuple):
    """A trial without its arrays, as a worker is told of it."""

    settings: Settings
    blank: Outcome
    modes: tuple[Mode, ...]

    @property
    def name(self) -> str:
        """The trial's name."""
        return self.blank.name


@dataclass(frozen=True)
class Settings:
    """The options that the command and the plugin share."""

    backend: str
    require: str | None = None
    xfail: str | None = None
    timeout: float = 60
    jobs: int = 1
    depth: Depth = Depth.DEFAULT
    vectors: str | None = None
    """A folder of programs to run, in place of the cases."""
    known_failures: tuple[str, ...] = ()

    @classmethod
    def checked(
        cls,
        backend: str,
        require: str | None,
        xfail: str | os.PathLike[str] | None,
        timeout: float,
        jobs: int | None,
        depth: str,
        vectors: str | None = None,
    ) -> Settings:
        """The settings, or a `ConfigError` that names the bad one."""
        jobs = min(os.cpu_count() or 1, _MOST_DEFAULT_JOBS) if jobs is None else jobs
        for name, value, is_valid, expected in [
            ("backend", backend, isinstance(backend, str) and backend.strip(), "a config string"),
            ("require", require, require in (None, *REQUIREMENTS), " or ".join(REQUIREMENTS)),
            ("timeout", timeout, 0 < timeout <= MAX_TIMEOUT, f"above 0, up to {MAX_TIMEOUT}"),
            ("jobs", jobs, 1 <= jobs <= MAX_JOBS, f"1 to {MAX_JOBS}"),
            ("depth", depth, depth in list(Depth), f"one of {', '.join(Depth)}"),
        ]:
            if not is_valid:
                raise ca.ConfigError(f"{name} is {value!r}; expected {expected}")
        path = None if xfail is None else os.fspath(xfail)
        entries = () if path is None else read_entries(path)
        return cls(backend.strip(), require, path, timeout, jobs, Depth(depth), vectors, entries)

    @property
    def arguments(self) -> list[Any]:
        """What `checked` makes these settings from, as plain data."""
        return [self.backend, self.require, self.xfail, self.timeout, self.jobs, self.depth.value]

    def tests(self, keyword: str = "") -> list[Job]:
        """The tests of this depth that the expression `keyword` selects."""
        if self.vectors is not None:
            holds = parse(keyword)
            found = (x for x in vectors.listed(self.vectors) if holds(x.subject, x.group, x))
            return [Job(self, blank, (Mode.CONSTANTS,)) for blank in found]
        return [
            Job(self, Outcome(t.name, t.subject, t.group, t.dtype), tuple(modes))
            for t in select(keyword, self.depth)
            if (modes := modes_of(t, self.depth))
        ]
