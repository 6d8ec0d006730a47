"""Adds up the outcomes of a run."""

import collections
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import compute_api as ca
from conformance_tests.runner import known_failures
from conformance_tests.runner.causes import Cause, group_by_cause
from conformance_tests.runner.outcomes import Outcome, Status
from conformance_tests.runner.settings import Settings


class Counts(NamedTuple):
    """How many tests ended each way."""

    passed: int = 0
    failed: int = 0
    unsupported: int = 0

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> "Counts":
        """The counts of `outcomes`."""
        return cls(**collections.Counter(x.status for x in outcomes))

    @property
    def state(self) -> str:
        """One word for them all: a status, or "partial" if some passed and some are unsupported."""
        if self.failed:
            return Status.FAILED
        if self.unsupported:
            return "partial" if self.passed else Status.UNSUPPORTED
        return Status.PASSED

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {self.unsupported} unsupported"


class Coverage(NamedTuple):
    """Of the pairs of an op and a dtype, those for which every test that was run passed."""

    covered: int
    partly: int
    """Those with passes and no failure, but also with cases that are unsupported."""
    pairs: int

    @property
    def percent(self) -> float:
        """Rounded down, so that only all of them make 100."""
        return self.covered * 1000 // self.pairs / 10

    def __str__(self) -> str:
        text = f"{self.percent:g}% ({self.covered} of {self.pairs} op and dtype pairs"
        return f"{text}, and {self.partly} more in part)" if self.partly else f"{text})"


class Summary:
    """All that a report shows."""

    def __init__(
        self,
        settings: Settings,
        outcomes: Sequence[Outcome],
        seconds: float = 0,
        *,
        is_selection: bool = False,
    ) -> None:
        self.settings, self.outcomes, self.seconds = settings, outcomes, seconds
        self.scope = ", by the cases selected" if is_selection else ""
        self.counts = Counts.of(outcomes)
        self.known = [x for x in outcomes if x.known_failure]
        self.failures = [x for x in outcomes if x.fails_the_run]
        self.rows: dict[str, dict[str | None, list[Outcome]]] = {}
        """The outcomes by subject and dtype."""
        for x in outcomes:
            self.rows.setdefault(x.subject, {}).setdefault(x.dtype, []).append(x)

    @property
    def verdict(self) -> str:
        """A few words on the whole run."""
        if self.failures:
            return "not conformant"
        if self.known:
            return "no failures but the known ones"
        if not self.counts.passed:
            return "nothing that was selected is supported"
        return "conformant in what it supports" if self.counts.unsupported else "conformant"

    @cached_property
    def causes(self) -> list[Cause]:
        """The failures that were not expected, in groups."""
        return group_by_cause(self.failures)

    @cached_property
    def coverage(self) -> dict[str, Coverage]:
        """Of the core, and of the catalogue."""
        if self.settings.vectors is not None:
            return {}  # Those say nothing of single ops.
        return {"core": self._coverage(ca.CORE_OPS), "catalogue": self._coverage(ca.OPS)}

    @cached_property
    def stale_entries(self) -> dict[str, str]:
        """Each known failure that is not one, with the reason."""
        stale, entries = {}, self.settings.known_failures
        for entry in entries:
            ran = [x for x in self.outcomes if known_failures.matches(entry, x.name)]
            if not ran and not known_failures.matches_any_case(entry, self.settings.vectors):
                stale[entry] = "matches nothing"
            elif ran and not any(x.is_bad for x in ran):
                stale[entry] = "passes" if Counts.of(ran).passed else "is unsupported, not failing"
        return stale

    def _coverage(self, ops: Iterable[str]) -> Coverage:
        cells = [self.rows.get(op, {}).get(dtype.name) for op in ops for dtype in ca.OPS[op].dtypes]
        states = collections.Counter(Counts.of(cell).state for cell in cells if cell)
        return Coverage(states[Status.PASSED], states["partial"], len(cells))

    def dtypes(self) -> list[str]:
        """The dtypes that were tested, in their usual order."""
        tested = {x.dtype for x in self.outcomes}
        return [dtype.name for dtype in ca.dtypes.ORDERED if dtype.name in tested]
