"""What the script that reproduces a failure calls."""

import base64
import zlib
from collections.abc import Sequence

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from conformance_tests.records import Case
from conformance_tests.running import Mode, run_case
from conformance_tests.selection import trials


def verify(config: str, program: ca.Program, *arguments: HostArray) -> None:
    """Raises `WrongResultError` unless the backend `config` gets `program` right."""
    run_case(ca.get_backend(config), Case("program", program.replay, arguments), [Mode.PARAMETERS])


def inputs_of(name: str) -> Sequence[HostArray]:
    """The inputs of one of the suite's cases."""
    return next(t for t in trials() if t.name == name).case.inputs


def unpack(packed: str, dtype: str, dims: Sequence[int]) -> HostArray:
    """A large array, from the text that a script holds it as."""
    data = zlib.decompress(base64.b64decode(packed))
    return np.frombuffer(data, ca.as_dtype(dtype)).reshape(dims)
