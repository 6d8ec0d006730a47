"""Runs the callbacks of a program for several devices on the thread that called it.

A device that ran one itself would keep the others waiting in their next collective: for ever if
the callback failed or needed those devices, and XLA ends the process after 40 seconds.
"""

import functools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import jax

from compute_api.dtypes import HostArray
from xla_backend.callbacks import raise_from_callback
from xla_backend.calling import Run

Callback = Callable[[HostArray], object]

# Past this backlog, a device pauses at each outfeed. It never stops, for the reasons above.
_BACKLOG_BYTES, _PAUSE_SECONDS = 1 << 28, 1.0
_BYTES_PER_ARRAY = 256  # Besides its elements.


class _Mailbox:
    """The arrays of one call that no callback has had yet."""

    def __init__(self) -> None:
        self._letters: SimpleQueue[tuple[Callback, HostArray] | None] = SimpleQueue()
        self._backlog, self._changed = 0, threading.Condition()

    def post(self, callback: Callback, array: HostArray) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._backlog < _BACKLOG_BYTES, _PAUSE_SECONDS)
            self._backlog += array.nbytes + _BYTES_PER_ARRAY
        self._letters.put((callback, array))

    def close(self) -> None:
        self._letters.put(None)

    def deliver(self) -> BaseException | None:
        """Calls back until it is closed. Gives the first exception, and skips what follows that."""
        failure = None
        for callback, array in iter(self._letters.get, None):
            with self._changed:
                self._backlog -= array.nbytes + _BYTES_PER_ARRAY
                self._changed.notify_all()
            try:
                if failure is None:
                    callback(array)
            except BaseException as error:
                failure = error
        return failure


class Relay:
    """For one executable: a kernel to use in place of the `plain` outfeed, and a way to run it."""

    def __init__(self, plain: Callable[..., Any]) -> None:
        self._plain = plain
        self._one_run = threading.Lock()
        self._mailbox = _Mailbox()  # That of the run in progress.

    def outfeed(self, x: jax.Array, *, callback: Callback) -> Any:
        return self._plain(x, callback=functools.partial(self._post, callback))

    def delivering(self, run: Run) -> Run:
        """`run`, made to return only once its callbacks have."""

        def fill(mailbox: _Mailbox, arrays: Sequence[Any]) -> Sequence[Any]:
            with self._one_run:
                self._mailbox = mailbox
                try:
                    results: Sequence[Any] = jax.block_until_ready(run(*arrays))
                    jax.effects_barrier()
                finally:
                    mailbox.close()
            return results

        def call(*arrays: Any) -> Sequence[Any]:
            mailbox = _Mailbox()
            with ThreadPoolExecutor(1, "outfeed") as thread:
                outcome = thread.submit(fill, mailbox, arrays)
                failure = mailbox.deliver()
            if failure is not None:
                raise_from_callback(failure)
            return outcome.result()

        return call

    def _post(self, callback: Callback, array: HostArray) -> None:
        self._mailbox.post(callback, array)
