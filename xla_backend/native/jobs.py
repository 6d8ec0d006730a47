"""Shares the tasks of one kernel call among threads. All of this runs as machine code."""

from collections.abc import Callable

from xla_backend.native.code import Code
from xla_backend.native.compiler import routine
from xla_backend.native.linking import MAILBOXES
from xla_backend.native.machine import Machine
from xla_backend.native.memory import Memory
from xla_backend.native.values import LONG, POINTER, Index, Value

KERNEL_PARAMETERS = (POINTER, POINTER, POINTER, LONG)
"""XLA's lists of operands and of results, the job, and the number of the worker."""

# Places in a job, in words. It is on the heap, since a helper may start after the call is over.
_KERNEL, _TASKS, _WORKERS, _OPERANDS, _RESULTS, _ARRIVED, _BUSY, _HOLDERS = range(8)
_COUNTERS = _LINE = 16  # Each worker has a counter, in a cache line of its own.
_CLOSED = 1 << 32  # Added to the count of busy helpers when every task has been taken.

# To wake a thread takes as long as a small kernel, so a helper waits a while for the next job.
# It does so at a mailbox, which holds one of these, or else a job.
_VACANT, _WAITING = 0, 1
_PATIENCE = 200_000  # In cycles of the clock.


def share_out(
    code: Code,
    launch: Memory,
    operands: Memory,
    results: Memory,
    schedule: Callable[[Value, Value], Value],
) -> None:
    """Runs a kernel to its end. `schedule(function, argument)` says if a pool will call that."""
    kernel, tasks, workers = map(launch.scalar, (_KERNEL, _TASKS, _WORKERS))
    job = Memory(code.call("malloc", 8 * (_COUNTERS + workers * _LINE), gives=POINTER), LONG)
    start: list[Index] = [kernel, tasks, workers, operands.address, results.address, 1, 0, workers]
    for place, item in enumerate(start):
        job.store(place, item)
    for worker in code.loop(0, workers):
        for side in (0, 1):
            bound = ((worker + side) * tasks).binary("udiv", "", workers)
            job.store(_COUNTERS + worker * _LINE + side, bound)

    missing = code.variable(workers - 1)
    for box in code.loop(0, code.machine.workers):
        with code.when(missing.get() > 0):
            is_taken = _mailbox(code, box).exchange(_WAITING, job.address.cast("ptrtoint", LONG))
            missing.set(missing.get() - is_taken.to(LONG))
    for _ in code.loop(0, missing.get()):
        with code.when(~schedule(code.symbol(_help(code.machine)), job.address)):
            job.add_atomically(_HOLDERS, -1)  # This thread then does those tasks too.

    _work(code, job, 0)
    with code.when(job.add_atomically(_BUSY, _CLOSED) > 0), code.repeating() as again:
        code.call("sched_yield")
        again.set(job.load_atomically(_BUSY) > _CLOSED)
    _let_go(code, job)


@routine
def next_task(machine: Machine) -> Code:
    """Gives a task that nobody has taken, or -1.

    Each worker has a run of neighbouring tasks, and turns to the others' once that is done.
    """
    code = Code(machine, [POINTER, LONG], LONG)
    job, worker = Memory(code.parameters[0], LONG), code.parameters[1]
    workers = job.scalar(_WORKERS)
    for turn in code.loop(worker, worker + workers):
        owner = (workers > turn).select(turn, turn - workers)
        task = job.add_atomically(_COUNTERS + owner * _LINE, 1)
        with code.when(task < job.scalar(_COUNTERS + owner * _LINE + 1)):
            code.leave(task)
    code.leave(code.index(-1))
    return code


@routine
def _help(machine: Machine) -> Code:
    code = Code(machine, [POINTER])
    current = code.variable(code.parameters[0])
    with code.repeating() as again:
        job, own = Memory(current.get(), LONG), code.variable(-1)
        with code.when(job.add_atomically(_BUSY, 1) < _CLOSED):
            _work(code, job, job.add_atomically(_ARRIVED, 1))
        for box in code.loop(0, machine.workers - 1):  # Before the next job can start.
            with code.when(own.get() < 0):
                own.set(_mailbox(code, box).exchange(_VACANT, _WAITING).select(code.index(box), -1))
        job.add_atomically(_BUSY, -1)
        _let_go(code, job)
        with code.when(own.get() < 0):
            code.leave()

        mailbox, deadline = _mailbox(code, own.get()), _clock(code) + _PATIENCE
        with code.repeating() as waits:
            code.call("sched_yield")
            left = deadline - _clock(code)
            waits.set(
                mailbox.load_atomically().equals(_WAITING) & left.compare("ule", "", _PATIENCE)
            )
        with code.when(mailbox.exchange(_WAITING, _VACANT)):
            code.leave()
        message = mailbox.load_atomically()
        mailbox.exchange(message, _VACANT)
        current.set(message.cast("inttoptr", POINTER))
        again.set(1)
    return code


def _work(code: Code, job: Memory, worker: Index) -> None:
    kernel, operands, results = map(job.follow, (_KERNEL, _OPERANDS, _RESULTS))
    code.call(kernel.address, operands, results, job, worker)


def _let_go(code: Code, job: Memory) -> None:
    with code.when(job.add_atomically(_HOLDERS, -1).equals(1)):
        code.call("free", job)


def _clock(code: Code) -> Value:
    return code.call("llvm.readcyclecounter")


def _mailbox(code: Code, box: Index) -> Memory:
    return Memory(code.symbol(MAILBOXES), LONG).at(box * _LINE)
