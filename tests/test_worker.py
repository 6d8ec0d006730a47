"""A worker outlives its child."""

import ctypes
import os
import time

import pytest

from conformance_tests.worker import Worker, WorkerDied


@pytest.mark.parametrize(
    ("call", "says"),
    [
        ((ctypes.string_at, 0), "crashed: SIGSEGV"),
        ((os._exit, 3), "exited with status 3"),
        ((time.sleep, 100), "hung: no answer in 1 seconds"),
    ],
)
def test_a_death_ends_one_call(call, says):
    with Worker(timeout=1) as worker:
        first = worker.call(os.getpid)
        with pytest.raises(WorkerDied, match=says):
            worker.call(*call)
        assert worker.call(os.getpid) not in (first, os.getpid())


def test_an_exception_comes_back():
    with Worker(timeout=30) as worker, pytest.raises(ValueError, match="invalid literal"):
        worker.call(int, "x")
