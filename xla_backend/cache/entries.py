"""An executable as bytes, and back."""

import functools
import pickle
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.experimental import serialize_executable

import compute_api as ca
from compute_api.dtypes import HostArray
from xla_backend.calling import caller
from xla_backend.constants import on_device
from xla_backend.executable import XlaExecutable
from xla_backend.lowering import large_constants
from xla_backend.profiling.marks import locations_in
from xla_backend.settings import lowering_settings


def to_bytes(executable: XlaExecutable, given: ca.Program) -> bytes:
    """The constants and locations of the `given` program are left out: a loader has its own."""
    places = {id(array): place for place, array in enumerate(large_constants(given))}
    passed = {id(array): array for array in large_constants(executable.program)}
    constants = [places.get(key, x) for key, x in passed.items()]
    has_solvers = any(x.op in ("cholesky", "triangular_solve") for x in executable.program.walk())
    numbers = locations_in(given)
    marked = [numbers.get(location, location) for location in locations_in(executable.program)]
    serialised = serialize_executable.serialize(executable._compiled)
    return pickle.dumps((serialised, executable._kernels, constants, has_solvers, marked))


def from_bytes(
    data: bytes, backend: ca.Backend, device: Any, program: ca.Program, donated: Sequence[int]
) -> XlaExecutable:
    """`data` must be trusted: this runs code that is in it."""
    (code, *trees), kernels, constants, has_solvers, marked = pickle.loads(data)
    with lowering_settings():
        if has_solvers:
            _load_lapack()
        compiled = serialize_executable.deserialize_and_load(
            code, trees[0], trees[1], device.client, [device]
        )
    own = large_constants(program)
    arrays: list[HostArray] = [own[x] if isinstance(x, int) else x for x in constants]
    trailing = [on_device(array, device, backend.to_device) for array in arrays]
    trailing += [backend.to_device(kernels.table())] if kernels else []
    places = list(locations_in(program))
    run = caller(
        compiled, program, trailing, [places[x] if isinstance(x, int) else x for x in marked]
    )
    return XlaExecutable(backend, program, run, donated, None, compiled, kernels)


@functools.cache
def _load_lapack() -> None:
    """JAX finds those routines when it first lowers a call of one. Until then, a call crashes."""
    jax.jit(jax.lax.linalg.cholesky).trace(np.eye(2)).lower(lowering_platforms=("cpu",))
