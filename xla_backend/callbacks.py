"""Runs programs that call back to the host, and brings a callback's exception to the caller."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NoReturn

import jax

import compute_api as ca

# XLA passes on only the text of an exception, so the exception waits here under a ticket.
_FAILURES: dict[str, BaseException] = {}


@contextmanager
def reporting_failure() -> Iterator[None]:
    """For the body of a callback. An exception stops the program, and `with_effects` raises it."""
    try:
        yield
    except BaseException as error:
        ticket = uuid.uuid4().hex
        _FAILURES[ticket] = error
        raise RuntimeError(f"callback failure {ticket}") from None


def with_effects(run: Callable[..., Sequence[Any]]) -> Callable[..., Sequence[Any]]:
    """`run`, made to return only once its effects have happened."""

    def run_to_end(*arguments: Any) -> Sequence[Any]:
        results = run(*arguments)
        jax.effects_barrier()
        return results

    def call(*arguments: Any) -> Sequence[Any]:
        # JAX chains the effects of each thread, and one failure fails all that follow it. A new
        # thread keeps this call apart from our later ones, and from the application's.
        with ThreadPoolExecutor(1, "outfeed") as thread:
            outcome = thread.submit(run_to_end, *arguments)
        text = str(outcome.exception())
        cause = next((_FAILURES.pop(ticket) for ticket in list(_FAILURES) if ticket in text), None)
        if cause is not None:
            raise_from_callback(cause)
        return outcome.result()

    return call


def raise_from_callback(cause: BaseException) -> NoReturn:
    """Raises what a call should, if its callback raised `cause`."""
    if not isinstance(cause, Exception):
        raise cause
    error = ca.ExecutionError(f"the callback failed: {type(cause).__name__}: {cause}")
    error.op = "outfeed"
    raise error from cause
