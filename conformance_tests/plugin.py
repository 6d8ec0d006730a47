"""The pytest plugin. It is loaded only by a project that names it in `pytest_plugins`.

It has no asserts, and a test module may import it first: PYTEST_DONT_REWRITE.
"""

import dataclasses
import os
from collections.abc import Callable, Generator, Iterator
from typing import Any

import pytest

from conformance_tests.runner import terminal
from conformance_tests.runner.outcomes import Outcome, Status
from conformance_tests.runner.pool import Pool
from conformance_tests.runner.settings import Job, Settings
from conformance_tests.runner.summary import Summary

_POOLS = pytest.StashKey[dict[Settings, Pool]]()
_OUTCOME = pytest.StashKey[dict[str, Any]]()


def suite(
    backend: str,
    *,
    require: str | None = None,
    xfail: str | os.PathLike[str] | None = None,
    timeout: float = Settings.timeout,
    jobs: int | None = None,
    depth: str = "default",
) -> Callable[..., None]:
    """A test function that runs every case on the config `backend`, with the command's options."""
    settings = Settings.checked(backend, require, xfail, timeout, jobs, depth)

    def test(conformance_test: Job, conformance_outcome: Outcome) -> None:
        conclude(conformance_outcome)

    pytest.mark.parametrize("conformance_test", settings.tests(), ids=lambda t: t.name)(test)
    return test


def conclude(outcome: Outcome) -> None:
    """Ends a test as `outcome` says."""
    if outcome.known_failure:
        pytest.xfail(f"listed as {outcome.known_failure}")
    if outcome.fails_the_run:
        pytest.fail(outcome.report, pytrace=False)
    if outcome.status == Status.UNSUPPORTED:
        pytest.skip(f"unsupported: {outcome.message}")


@pytest.fixture
def conformance_outcome(request: pytest.FixtureRequest, conformance_test: Job) -> Outcome:
    """What became of the test in a worker process."""
    outcome = _pool(request.config, conformance_test.settings).outcome(conformance_test)
    request.node.stash[_OUTCOME] = dataclasses.asdict(outcome)
    return outcome


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    """Lets the workers run ahead, unless pytest-xdist decides which tests come here."""
    config = session.config
    try:
        if not hasattr(config, "workerinput") and not config.option.collectonly:
            for test in _tests_among(session.items):
                _pool(config, test.settings).submit(test)
        return (yield)
    finally:
        for pool in config.stash.get(_POOLS, {}).values():
            pool.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Puts the outcome on the report, as plain data, which pytest-xdist can carry."""
    report = yield
    if call.when == "call" and _OUTCOME in item.stash:
        (test,) = _tests_among([item])
        vars(report).update(conformance=item.stash[_OUTCOME], settings=test.settings.arguments)
    return report


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Says how much of the catalogue is covered, since pytest counts a gap as a mere skip."""
    runs: dict[tuple[Any, ...], list[Outcome]] = {}
    for reports in terminalreporter.stats.values():
        for report in reports:
            if outcome := outcome_of(report):
                runs.setdefault(tuple(report.settings), []).append(outcome)
    for arguments, outcomes in runs.items():
        terminalreporter.section(f"conformance of {arguments[0]}")
        for line in terminal.closing_lines(Summary(Settings.checked(*arguments), outcomes)):
            terminalreporter.line(line)


def outcome_of(report: object) -> Outcome | None:
    """The outcome that `report` carries, if it is of one of our tests."""
    fields = getattr(report, "conformance", None)
    return Outcome(**fields) if fields else None


def _tests_among(items: list[pytest.Item]) -> Iterator[Job]:
    for item in items:
        if (call := getattr(item, "callspec", None)) and "conformance_test" in call.params:
            yield call.params["conformance_test"]


def _pool(config: pytest.Config, settings: Settings) -> Pool:
    pools = config.stash.setdefault(_POOLS, {})
    if settings not in pools:
        pools[settings] = Pool(settings)
    return pools[settings]
