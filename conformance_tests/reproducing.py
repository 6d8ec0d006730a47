"""What the script that reproduces a failure calls."""

import base64
import zlib
from collections.abc import Sequence

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from conformance_tests.records import Case
from conformance_tests.running import Mode, run_case
from conformance_tests.selection import Depth, Trial, modes_of, subjects, trials_of


def verify(config: str, program: ca.Program, *arguments: HostArray) -> None:
    """Raises `WrongResultError` unless the backend `config` gets `program` right."""
    run_case(ca.get_backend(config), Case("program", program.replay, arguments), [Mode.PARAMETERS])


def inputs_of(name: str) -> Sequence[HostArray]:
    """The inputs of one of the suite's cases."""
    case = _trial(name).case
    return case.inputs if isinstance(case, Case) else ()


def rerun(config: str, name: str) -> None:
    """Runs one of the suite's cases on the backend `config`, in this process."""
    backend, trial = ca.get_backend(config), _trial(name)
    if isinstance(trial.case, Case):
        run_case(backend, trial.case, modes_of(trial, Depth.FULL), trial.op)
    else:
        trial.case(backend)


def unpack(packed: str, dtype: str, dims: Sequence[int]) -> HostArray:
    """A large array, from the text that a script holds it as."""
    data = zlib.decompress(base64.b64decode(packed))
    return np.frombuffer(data, ca.as_dtype(dtype)).reshape(dims)


def _trial(name: str) -> Trial:
    subject = name.partition("-")[0]
    if subject not in subjects() or name not in trials_of(subject, Depth.FULL):
        raise ca.ArgumentError(f"the suite has no case {name!r}")
    return trials_of(subject, Depth.FULL)[name]
