"""The loop: draw a program, judge it, and shrink it if it fails."""

import functools
import itertools
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import compute_api as ca
from conformance_tests.fuzzing import child
from conformance_tests.fuzzing.generating import Supported, generate
from conformance_tests.fuzzing.judging import DeclinedError, Fault, Judge
from conformance_tests.fuzzing.plans import draw_plans
from conformance_tests.fuzzing.recipes import Recipe
from conformance_tests.fuzzing.shrinking import shrink
from conformance_tests.scripts import script
from conformance_tests.worker import START_SECONDS, Worker, WorkerDied

_PLANS_AT_ONCE = 200
# A compiler's caches only grow, and a process that ran out of memory would look like a finding.
_PROGRAMS_PER_CHILD = 1000


@dataclass(frozen=True)
class Finding:
    """The smallest failing program that was found."""

    program: ca.Program
    message: str
    script: str


@dataclass
class FuzzResult:
    """How many programs ran, the ops in them, and the failure that ended the run, if one did."""

    programs: int = 0
    ops: set[str] = field(default_factory=set)
    finding: Finding | None = None


def fuzz(
    config: str,
    seconds: float,
    seed: int,
    *,
    timeout: float = 60,
    shrink_seconds: float = 120,
    on_progress: Callable[[int], None] | None = None,
) -> FuzzResult:
    """Runs programs on the backend `config` until one fails or `seconds` have passed.

    A program that takes longer than `timeout` has hung. `on_progress` gets the count so far.
    Raises `ConfigError` if the backend cannot be loaded.
    """
    result = FuzzResult()
    with Worker(START_SECONDS, functools.partial(child.prepare, config)) as worker:
        try:
            supported, flushes = worker.call(child.describe, config)
        except WorkerDied as death:
            raise ca.ConfigError(f"cannot start the backend {config}: {death}") from None
        worker.timeout = timeout
        judge = Judge(worker, config, flushes_subnormals=flushes)
        deadline = 0.0
        for recipe in recipes(seed, supported):
            # The first draw takes seconds, which would leave a short run no time for a program.
            deadline = deadline or time.monotonic() + seconds
            if result.finding or time.monotonic() > deadline:
                break
            if not recipe.steps:
                continue
            try:
                fault = judge.fault(recipe)
            except DeclinedError:
                continue
            result.programs += 1
            result.ops |= ops_in(recipe)
            if on_progress:
                on_progress(result.programs)
            if fault:
                result.finding = _shrunk(config, judge, recipe, fault, shrink_seconds)
            elif result.programs % _PROGRAMS_PER_CHILD == 0:
                worker.close()
    return result


def recipes(seed: int, supported: Supported) -> Iterator[Recipe]:
    """The recipes of `seed`, without end."""
    for batch in itertools.count():
        for plan in draw_plans(f"{seed} {batch}", _PLANS_AT_ONCE):
            yield generate(plan, supported)


def ops_in(recipe: Recipe) -> set[str]:
    """The ops that were called, sugar too, and those that they turned into."""
    program, arguments = recipe.build()
    ops = {step.op for step in recipe.steps} | {node.op for node in program.walk()}
    return ops | {"parameter"} if arguments else ops


def _shrunk(config: str, judge: Judge, recipe: Recipe, fault: Fault, seconds: float) -> Finding:
    faults = [fault]

    def fails(candidate: Recipe) -> bool:
        try:
            found = judge.fault(candidate)
        except DeclinedError:
            return False
        if found is None or found.kind != fault.kind:
            return False
        faults.append(found)
        return True

    program, arguments = shrink(recipe, fails, seconds).build()
    # The source lines of the ops are the fuzzer's own, and would tell a reader nothing.
    listing = re.sub(r"  # .*", "", str(program))
    return Finding(program, f"{faults[-1].text}\n{listing}", script(config, program, arguments))
