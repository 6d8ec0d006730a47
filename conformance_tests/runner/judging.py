"""Runs one test, inside a worker, and says what became of it."""

import dataclasses
import functools
import traceback
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import compute_api as ca
import conformance_tests
from compute_api import capabilities, dtypes
from compute_api.decomposition import decompose
from compute_api.dtypes import HostArray
from conformance_tests.records import Case
from conformance_tests.reporting import describe_arrays
from conformance_tests.runner.accuracy import worst_errors
from conformance_tests.runner.outcomes import Fault, Outcome, Status
from conformance_tests.runner.requirements import is_core
from conformance_tests.runner.settings import Job
from conformance_tests.runner.vectors import run_vector
from conformance_tests.running import (
    Judge,
    Mode,
    WrongResultError,
    WrongTypeError,
    program_in,
)
from conformance_tests.scripts import script
from conformance_tests.selection import Trial, trials_of

_SHOWN_FRAMES = 3
_OUR_FOLDERS = (*ca.__path__, *conformance_tests.__path__)
_MAX_SCRIPT = 1400


def load(config: str) -> None:
    """Loads the backend and the cases. Raises `ConfigError` if the backend is not usable."""
    try:
        backend = ca.get_backend(config)
    except ca.ComputeError as error:
        raise ca.ConfigError(str(error)) from None
    try:
        stray = [f"kernels has {op!r}, which is no op" for op in backend.kernels.keys() - ca.OPS]
        stray += [f"dtypes has {d!r}, which is no dtype" for d in set(backend.dtypes) - dtypes.ALL]
    except (AttributeError, TypeError) as error:
        stray = [f"kernels must be a mapping, and dtypes a set: {error}"]
    if stray:
        raise ca.ConfigError(f"the backend {config!r} declares what it cannot: {'; '.join(stray)}")


def judge(test: Job) -> Outcome:
    """Runs `test` in each of its modes, until one fails."""
    backend, trial = _backend_and_trial(test)
    outcome, mode = test.blank, test.modes[0]
    try:
        if not isinstance(trial.case, Case):
            trial.case(backend)
            return outcome
        if claim := _false_claim(backend, trial.op, trial.dtype):
            return outcome.ending(Status.FAILED, claim, Fault.FALSE_CLAIM)
        case_judge = Judge(backend, trial.case, trial.op)
        for mode in test.modes:
            if mode is Mode.DEFAULT_BODY and not _has_other_body(backend, trial):
                continue
            try:
                case_judge.run(mode, test.settings.depth.reruns)
            finally:
                trial = trial._replace(case=case_judge.case)  # With the inputs that failed.
                # The error of a wrong result belongs in the plots too.
                if mode is Mode.PARAMETERS and trial.op:
                    errors = worst_errors(trial.op, case_judge)
                    outcome = dataclasses.replace(outcome, ulps=errors)
    except Exception as error:
        if isinstance(error, ca.NotSupportedError) and _kernels(backend, trial, mode) is None:
            require = test.settings.require
            required = require == "all" or (require == "core" and is_core(backend, trial))
            outcome = outcome.ending(Status.UNSUPPORTED, str(error))
            return dataclasses.replace(outcome, required=required)
        fault, message = _described(error, trial, mode)
        outcome = outcome.ending(Status.FAILED, message, fault)
        return _with_clues(outcome, test, trial, mode, error)
    return outcome


def explain_death(test: Job, outcome: Outcome) -> Outcome:
    """`outcome`, a crash or a hang, with what else can be said without running it again."""
    _, trial = _backend_and_trial(test)
    inputs = trial.case.inputs if isinstance(trial.case, Case) else ()
    message = "\n".join([outcome.message, *describe_arrays(input=inputs)])
    return _with_clues(
        dataclasses.replace(outcome, message=message), test, trial, Mode.PARAMETERS, None
    )


def _backend_and_trial(test: Job) -> tuple[ca.Backend, Trial]:
    backend, blank, folder = (
        ca.get_backend(test.settings.backend),
        test.blank,
        test.settings.vectors,
    )
    if folder is None:
        with_drawn = "-drawn-" in blank.name  # Drawing takes longer than making all other cases.
        return backend, trials_of(blank.subject, test.settings.depth, with_drawn)[blank.name]
    run = functools.partial(run_vector, path=Path(folder, blank.name))
    return backend, Trial(blank.name, blank.subject, blank.group, None, run)


@functools.cache
def _false_claim(backend: ca.Backend, op: str | None, dtype: str | None) -> str:
    if op is None or dtype is None or type(backend).support is ca.Backend.support:
        return ""
    claimed = backend.support(op, dtype)
    true = capabilities.support(backend, ca.OPS[op], ca.as_dtype(dtype))
    if (claimed not in (None, False, "unsupported")) == bool(true):
        return ""
    return f"the backend claims that {op} on {dtype} is {claimed}, but by its kernels it is {true}"


def _has_other_body(backend: ca.Backend, trial: Trial) -> bool:
    """Whether the default body is something that the backend can run, and has not yet."""
    own, default = (_kernels(backend, trial, m) for m in (Mode.PARAMETERS, Mode.DEFAULT_BODY))
    return default is not None and trial.op in (own or ())


def _kernels(backend: ca.Backend, trial: Trial, mode: Mode) -> list[str] | None:
    """The ops that the trial reaches the backend as, or None if it has not declared them all."""
    if not isinstance(trial.case, Case):
        return None
    try:
        program = decompose(program_in(mode, trial.case, trial.op)[0], backend)
    except ca.NotSupportedError:
        return None
    except Exception:  # A kernel's `accepts` has raised, which the test itself reports.
        return []
    return sorted({node.op for node in program.walk()})


def _described(error: Exception, trial: Trial, mode: Mode) -> tuple[str, str]:
    if isinstance(error, WrongResultError):
        is_type = isinstance(error, WrongTypeError)
        return Fault.WRONG_TYPE if is_type else Fault.WRONG_VALUE, str(error)
    cause: BaseException = error
    while cause.__cause__ and isinstance(cause, ca.ComputeError):
        cause = cause.__cause__
    text = str(error) if isinstance(error, ca.ComputeError) else f"{type(error).__name__}: {error}"
    lines, fault = [text], Fault.ERROR  # type: list[str], str
    if isinstance(cause, (ca.NotSupportedError, NotImplementedError)):
        fault = Fault.FALSE_CLAIM
        lines.append(
            "The backend's capabilities claim this, but it refuses. Leave the kernel out, or "
            "narrow it with compute_api.Kernel(dtypes=, accepts=)."
        )
    if isinstance(cause, ca.WrongArrayError):
        fault = Fault.WRONG_TYPE
    else:
        frames = traceback.extract_tb(cause.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith(_OUR_FOLDERS)]
        # A kernel that is built in, or takes other attributes, has no frame. Ours would mislead.
        shown = theirs if theirs or isinstance(error, ca.ExecutionError) else frames
        lines += "".join(traceback.format_list(shown[-_SHOWN_FRAMES:])).splitlines()
    if isinstance(trial.case, Case):
        lines += [f"  with {mode}", *describe_arrays(input=trial.case.inputs)]
    return fault, "\n".join(lines)


def _with_clues(
    outcome: Outcome, test: Job, trial: Trial, mode: Mode, error: Exception | None
) -> Outcome:
    """`outcome`, with the ops that may be to blame and the shortest script that fails."""
    (backend, listed), config = _backend_and_trial(test), test.settings.backend
    text = f"from conformance_tests.reproducing import rerun\n\nrerun({config!r}, {test.name!r})"
    if test.settings.vectors is not None:
        path = str(Path(test.settings.vectors, test.name).absolute())
        text = f"from {run_vector.__module__} import run_vector\n\nrun_vector({config!r}, {path!r})"
    if isinstance(trial.case, Case) and isinstance(listed.case, Case) and error:
        for case in _candidates(trial.case, error):
            try:
                program, arguments = program_in(mode, case, trial.op)
            except ca.ComputeError:
                continue
            if _fails_alone(backend, program, arguments):
                own = script(config, program, arguments, (test.name, listed.case.inputs))
                text = own if len(own) <= _MAX_SCRIPT else text
                break
    return dataclasses.replace(outcome, script=text, kernels=_kernels(backend, trial, mode) or [])


def _candidates(case: Case, error: Exception) -> list[Case]:
    """`case`, after the same on just its first wrong element, if it seems to be elementwise."""
    wrong = error.wrong if isinstance(error, WrongResultError) else None
    if wrong is None or not wrong.ndim or any(x.shape != wrong.shape for x in case.inputs):
        return [case]
    first = tuple(slice(i, i + 1) for i in np.argwhere(wrong)[0])
    return [Case(case.name, case.call, [x[first] for x in case.inputs]), case]


def _fails_alone(backend: ca.Backend, program: ca.Program, arguments: Sequence[HostArray]) -> bool:
    """Whether the program fails without the case's own answer and check."""
    try:
        Judge(backend, Case("", program.replay, arguments)).run(Mode.PARAMETERS)
    except Exception:
        return True
    return False
