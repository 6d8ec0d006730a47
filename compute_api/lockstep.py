"""Replicas for a backend that runs one kernel at a time.

Each replica has a thread. They all meet at each collective, and once more at the end, so one that
goes another way is noticed at once.
"""

from __future__ import annotations

import copy
import functools
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from compute_api import host
from compute_api.dtypes import HostArray
from compute_api.errors import ExecutionError
from compute_api.ops.collectives import COLLECTIVES
from compute_api.program import Attributes, Node, Program
from compute_api.replicas import ReplicatedExecutable, Rows

if TYPE_CHECKING:
    from compute_api.backend import Backend

_this_thread = threading.local()


def replica_index(replicas: int) -> int:
    """For a collective's kernel: the number of the replica that is running it."""
    return int(_this_thread.index) if replicas > 1 else 0


def all_operands(x: HostArray, replicas: int) -> Sequence[HostArray]:
    """For a collective's kernel that got `x`: a read-only host copy of what each replica's got."""
    return tuple(_this_thread.meeting.operands) if replicas > 1 else (x,)


def compile_in_lockstep(
    backend: Backend, program: Program, donated: Sequence[int], replicas: int
) -> ReplicatedExecutable:
    """If `backend` has no kernels for collectives, its arrays cross by way of the host."""

    def all_gather(x: Any, *, replicas: int, axis: int) -> Any:
        if replicas == 1:
            return x
        return backend.to_device(host.private_copy(np.concatenate(all_operands(x, replicas), axis)))

    def axis_index(*, replicas: int) -> Any:
        return backend.to_device(np.array(replica_index(replicas), np.int32))

    def run_kernel(
        node: Node, kernel: Callable[..., Any], operands: Sequence[Any], attributes: Attributes
    ) -> Sequence[Any]:
        if node.op in COLLECTIVES and operands:
            # A copy, since its owner may go on and overwrite it while the others still read.
            backend.wait(operands[0])
            operand = host.frozen_copy(backend.to_host(operands[0]))
            _this_thread.meeting.attend(_this_thread.index, node, operand)
        return backend.run_kernel(node, kernel, operands, attributes)

    member = copy.copy(backend)
    member.kernels = {"all_gather": all_gather, "axis_index": axis_index, **backend.kernels}
    member.run_kernel = run_kernel  # type: ignore[method-assign]
    run = functools.partial(_run_all, member.compile_fixed(program, donated)._run)
    return ReplicatedExecutable(backend, program, run, donated, range(replicas))


class _Meeting:
    """What the replicas of one call share."""

    def __init__(self, replicas: int) -> None:
        self.operands: Sequence[HostArray | None] = ()
        self.failures: list[BaseException] = []
        self._nodes: list[Node | None] = [None] * replicas
        self._brought: list[HostArray | None] = [None] * replicas
        self._barrier = threading.Barrier(replicas, self._open)

    def attend(self, index: int, node: Node | None, operand: HostArray | None) -> None:
        """Waits for all the others. Without a `node`, this replica has finished."""
        self._nodes[index], self._brought[index] = node, operand
        self._barrier.wait()

    def call_off(self, failure: BaseException) -> None:
        """Stops the others at their next collective. Only the first failure is a cause."""
        self.failures.append(failure)
        self._barrier.abort()

    def _open(self) -> None:
        for index, node in enumerate(self._nodes):
            if node is not self._nodes[0]:
                error = ExecutionError(
                    f"replica 0 {_place(self._nodes[0])}, but replica {index} {_place(node)}; "
                    "expected all replicas to reach the same collectives in the same order"
                )
                self.failures.append(error)
                raise error
        self.operands = tuple(self._brought)


def _place(node: Node | None) -> str:
    return "has finished" if node is None else f"waits in the {node.op} at {node.location}"


def _run_all(run: Callable[..., Sequence[Any]], rows: Rows) -> Rows:
    meeting = _Meeting(len(rows))
    results: list[Sequence[Any]] = [()] * len(rows)

    def run_one(index: int) -> None:
        _this_thread.meeting, _this_thread.index = meeting, index
        try:
            results[index] = run(*rows[index])
            meeting.attend(index, None, None)
        except BaseException as failure:
            meeting.call_off(failure)

    threads = [threading.Thread(target=run_one, args=[i], daemon=True) for i in range(len(rows))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except BaseException as failure:  # Ctrl-C, or there are no more threads to be had.
        meeting.call_off(failure)
        raise
    if meeting.failures:
        raise meeting.failures[0]
    return results
