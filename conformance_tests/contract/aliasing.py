"""Host arrays, buffers, constants and results never change one another."""

import contextlib

import numpy as np

import compute_api as ca
from conformance_tests.contract.tools import DIMS, compiled, counting, expect, expect_all, placed

_PASSES = 20


def a_buffer_is_a_copy(backend: ca.Backend) -> None:
    """Writing to a host array after `buffer` has returned does not change the buffer."""
    for x in map(counting, DIMS):
        given = placed(x)
        buffer = backend.buffer(given)
        given[...] = 0
        expect("a buffer whose host array was then zeroed", buffer, x)


def a_call_is_done_with_its_host_arguments(backend: ca.Backend) -> None:
    """Writing to a host array after a call has returned does not change the call's results."""

    def slow(f: ca.Function, x: ca.Value) -> list[ca.Value]:
        # An asynchronous backend is still in this loop when the call returns.
        loop = f.while_loop(lambda f, i, y: i < _PASSES, lambda f, i, y: (i + 1, y + x), 0, x)
        return [x, x[1:], loop[1]]

    for x in map(counting, DIMS):
        run = compiled(backend, slow, x)
        for _ in range(3):  # A first call may be slow to return.
            given = placed(x)
            results = run(given)
            given[...] = 0
            expected = [x, x[1:], x * (_PASSES + 1)]
            expect_all("a call whose host argument was then zeroed", results, expected)


def a_call_leaves_its_arguments_alone(backend: ca.Backend) -> None:
    """A call writes to no host array, and to no buffer that was not donated."""
    for x in map(counting, DIMS):
        run = compiled(backend, lambda f, x, y: [x + y, y * 2], x, x)
        given, buffer = placed(x), backend.buffer(x)
        for arguments in [(given, buffer), (buffer, given)]:
            for result in run(*arguments):
                result.wait()
            expect("a host argument after the call", given, x)
            expect("a buffer argument after the call", buffer, x)


def writing_to_a_result_changes_nothing_else(backend: ca.Backend) -> None:
    """The NumPy array of a result is read-only, or shares no memory with a buffer or constant."""
    for x in map(counting, DIMS):
        run = compiled(backend, lambda f, x, c=-x: [x, x[1:], f.constant(c)], x)
        buffer = backend.buffer(x)
        for result in run(buffer):
            np.array(result)[...] = 0
            with contextlib.suppress(ValueError):  # It is read-only.
                np.asarray(result)[...] = 0
        expect("an argument, after a write to the results", buffer, x)
        expect_all("a call after a write to earlier results", run(buffer), [x, x[1:], -x])


def results_outlive_later_calls(backend: ca.Backend) -> None:
    """A result, and a NumPy view of one, keep their values through later calls and transfers."""
    for x in map(counting, DIMS):
        run = compiled(backend, lambda f, x: x + x, x)
        (result,), view = run(x), np.asarray(run(x + 1)[0])
        for step in (2, 3):
            np.asarray(run(backend.buffer(x + step))[0])
        del run
        expect("a view of a result, after later calls", view, 2 * (x + 1))
        expect("a result, after later calls", result, 2 * x)


CHECKS = [
    a_buffer_is_a_copy,
    a_call_is_done_with_its_host_arguments,
    a_call_leaves_its_arguments_alone,
    writing_to_a_result_changes_nothing_else,
    results_outlive_later_calls,
]
