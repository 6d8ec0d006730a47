"""Drives pytest for the command, apart from whatever project it is started in."""

import os
import time
from pathlib import Path

import pytest
from rich.progress import Progress

import compute_api as ca
from conformance_tests import plugin
from conformance_tests.runner.outcomes import Outcome
from conformance_tests.runner.settings import Job, Settings
from conformance_tests.runner.summary import Summary


def run(settings: Settings, keyword: str, junit: Path | None, progress: Progress) -> Summary:
    """Runs the tests that the expression `keyword` selects."""
    here, began, tests = Path(__file__), time.perf_counter(), settings.tests(keyword)
    if not tests:
        raise ca.ConfigError(
            f"the filter {keyword!r} matches nothing; expected an op, a family, a dtype, or part "
            "of a case's name"
        )
    driver = _Driver(tests, progress)
    arguments = [f"{here}::test_case", f"--rootdir={here.parent}", f"--config-file={os.devnull}"]
    arguments += ["--noconftest", "--capture=no", "--assert=plain", "--import-mode=importlib"]
    arguments += ["-pno:terminal", "-pno:cacheprovider", "-pno:faulthandler", "-pno:logging"]
    arguments += [f"--junitxml={junit}", "-ojunit_suite_name=conformance"] * bool(junit)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("PYTEST_ADDOPTS", "")
        patch.setenv("PYTEST_PLUGINS", "")
        code = pytest.main(arguments, plugins=[plugin, driver])
    if driver.error:
        raise driver.error
    if code == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    if len(driver.outcomes) != len(tests):
        raise ca.ConfigError(f"pytest ran {len(driver.outcomes)} of {len(tests)} cases: {code!r}")
    seconds = time.perf_counter() - began
    return Summary(settings, driver.outcomes, seconds, is_selection=bool(keyword.strip()))


def test_case(conformance_test: Job, conformance_outcome: Outcome) -> None:
    """One case of the suite."""
    plugin.conclude(conformance_outcome)


class _Driver:
    def __init__(self, tests: list[Job], progress: Progress) -> None:
        self.outcomes: list[Outcome] = []
        self.error: BaseException | None = None
        self._tests, self._progress = tests, progress
        self._task = progress.add_task("starting", total=len(tests))
        self._failed = 0

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        metafunc.parametrize("conformance_test", self._tests, ids=lambda t: t.name)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if outcome := plugin.outcome_of(report):
            self.outcomes.append(outcome)
            self._failed += outcome.fails_the_run
            label = f"{outcome.subject:<22}{f'[red]{self._failed} failed' * bool(self._failed)}"
            self._progress.update(self._task, advance=1, description=label)

    def pytest_exception_interact(
        self, node: pytest.Item, call: pytest.CallInfo[object], report: pytest.TestReport
    ) -> None:
        """Anything that is not a test's own verdict ends the run."""
        if call.excinfo and not plugin.outcome_of(report):
            self.error, node.session.shouldstop = call.excinfo.value, "error"

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.error = excinfo.value
        return True
