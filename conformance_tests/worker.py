"""A child process to run a backend in, so that its crash or hang ends one call and no more."""

import faulthandler
import multiprocessing
import os
import signal
import tempfile
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Self, TypeVar

R = TypeVar("R")

START_SECONDS = 300
"""How long a child may take to start, and to prepare itself."""
_GRACE_SECONDS = 5  # A child that hangs reports where, and exits. After this it is killed.
_SHOWN_LINES = 12


class WorkerDied(Exception):
    """The child crashed, exited or hung. `output` is the start of its last words."""

    def __init__(self, cause: str, *, hung: bool, output: str) -> None:
        super().__init__(f"{cause}\n{output}".strip())
        self.cause, self.hung, self.output = cause, hung, output


class Worker:
    """Calls functions in a child, one at a time. Each new child first calls `prepare`, if given."""

    def __init__(self, timeout: float, prepare: Callable[[], object] | None = None) -> None:
        self.timeout = timeout
        self._prepare = prepare
        self._child: tuple[BaseProcess, Connection, Path] | None = None

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """`function(*arguments)`, all of which must be picklable. It raises what that raises."""
        self.start()
        result: R = self._exchange(self.timeout, function, arguments)
        return result

    def start(self) -> None:
        """Starts a child, unless there is one."""
        if self._child:
            return
        context = multiprocessing.get_context("spawn")  # A fork would break the backend's threads.
        ours, theirs = context.Pipe()
        descriptor, log = tempfile.mkstemp(prefix="conformance-")
        os.close(descriptor)
        process = context.Process(target=_serve, args=(theirs, log))
        process.start()
        theirs.close()
        self._child = process, ours, Path(log)
        try:
            self._exchange(START_SECONDS, self._prepare or int, ())
        except BaseException:
            self.close()
            raise

    def kill(self) -> None:
        """Ends the call in progress, from another thread."""
        if child := self._child:
            child[0].kill()

    def close(self) -> None:
        """Ends the child. The next call starts another."""
        if self._child:
            (process, connection, log), self._child = self._child, None
            process.kill()
            process.join()
            connection.close()
            log.unlink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _exchange(self, timeout: float, function: Callable[..., Any], arguments: Any) -> Any:
        assert self._child
        process, connection, log = self._child
        try:
            connection.send((timeout, function, arguments))
            answer = connection.recv() if connection.poll(timeout + _GRACE_SECONDS) else None
        except (EOFError, OSError):
            answer = None
            process.join(_GRACE_SECONDS)
        if answer is None:
            death = _death(process.exitcode, timeout, log.read_text("utf-8", "replace"))
            self.close()
            raise death
        result, error = answer
        if error:
            raise error
        return result


def _death(code: int | None, timeout: float, output: str) -> WorkerDied:
    # What the backend printed earlier matters less than the stack that `faulthandler` ends with.
    stack = max(output.rfind("Fatal Python error"), output.rfind("Timeout ("))
    hung = code is None or output.startswith("Timeout (", max(stack, 0))
    before, after = (output[:stack], output[stack:]) if stack >= 0 else (output, "")
    after = after.partition("\nExtension modules")[0]
    lines = before.splitlines()[-_SHOWN_LINES // 2 :] + after.splitlines()[:_SHOWN_LINES]
    if code is None or hung:
        cause = f"the process hung: no answer in {timeout:g} seconds"
    elif code < 0:
        cause = f"the process crashed: {signal.Signals(-code).name}"
    else:
        cause = f"the process exited with status {code}"
    return WorkerDied(cause, hung=hung, output="\n".join(line[:300] for line in lines if line))


def _serve(connection: Connection, log_path: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what an interrupt ends.
    with open(log_path, "ab") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
        faulthandler.enable(log, all_threads=False)
        while True:
            try:
                timeout, function, arguments = connection.recv()
            except EOFError:
                return
            log.truncate(0)
            faulthandler.dump_traceback_later(timeout, file=log, exit=True)
            try:
                answer: tuple[Any, Any] = function(*arguments), None
            except Exception as error:
                answer = None, error
            faulthandler.cancel_dump_traceback_later()
            connection.send(answer)
