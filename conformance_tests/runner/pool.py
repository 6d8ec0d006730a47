"""Hands tests to worker processes."""

import collections
import dataclasses
import functools
import queue
import time
from concurrent.futures import Future, ThreadPoolExecutor

import compute_api as ca
from conformance_tests.runner import judging
from conformance_tests.runner.known_failures import entry_for
from conformance_tests.runner.outcomes import Fault, Outcome, Status
from conformance_tests.runner.settings import Job, Settings
from conformance_tests.worker import Worker, WorkerDied

# Once a subject has hung this often, the rest of its tests get a smaller share of the time.
_HANGS_BEFORE_HURRYING, _HURRIED_SHARE, _LEAST_SECONDS = 2, 1 / 6, 5


class Pool:
    """Runs tests in the order that they are submitted, `settings.jobs` at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._workers = [loaded_worker(settings) for _ in range(settings.jobs)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(settings.jobs)
        self._futures: dict[str, Future[Outcome]] = {}
        self._hangs: collections.Counter[str] = collections.Counter()
        self._load_error: ca.ConfigError | None = None

    def submit(self, test: Job) -> None:
        """Starts `test` when a worker is free."""
        if test.name not in self._futures:
            self._futures[test.name] = self._threads.submit(self._run, test)

    def outcome(self, test: Job) -> Outcome:
        """Waits for `test`. Raises `ConfigError` if the backend cannot load."""
        self.submit(test)
        return self._futures.pop(test.name).result()

    def close(self) -> None:
        """Drops the tests that have not finished, and ends the workers."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()

    def _run(self, test: Job) -> Outcome:
        if self._load_error:
            raise ca.ConfigError(str(self._load_error))
        worker = self._idle.get()
        try:
            start(worker, self._settings)
            began = time.perf_counter()
            outcome = self._judged(worker, test)
        except ca.ConfigError as error:
            self._load_error = error
            raise
        finally:
            self._idle.put(worker)
        entry = entry_for(test.name, self._settings.known_failures) if outcome.is_bad else ""
        seconds = round(time.perf_counter() - began, 4)
        return dataclasses.replace(outcome, known_failure=entry, seconds=seconds)

    def _judged(self, worker: Worker, test: Job) -> Outcome:
        worker.timeout = timeout = self._settings.timeout
        if self._hangs[test.blank.subject] >= _HANGS_BEFORE_HURRYING:
            worker.timeout = min(timeout, max(timeout * _HURRIED_SHARE, _LEAST_SECONDS))
        try:
            return worker.call(judging.judge, test)
        except WorkerDied as death:
            self._hangs[test.blank.subject] += death.hung
            fault = Fault.HANG if death.hung else Fault.CRASH
            outcome = test.blank.ending(Status.FAILED, str(death), fault)
            start(worker, self._settings)
            return worker.call(judging.explain_death, test, outcome)


def loaded_worker(settings: Settings) -> Worker:
    """A worker whose every child loads the backend before its first test."""
    return Worker(settings.timeout, functools.partial(judging.load, settings.backend))


def start(worker: Worker, settings: Settings) -> None:
    """Makes sure that `worker` has a child. Raises `ConfigError` if the backend cannot load."""
    try:
        worker.start()
    except WorkerDied as death:
        raise ca.ConfigError(f"cannot load the backend {settings.backend!r}: {death}") from None
