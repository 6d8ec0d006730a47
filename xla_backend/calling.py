"""Calls what XLA has compiled."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

import compute_api as ca
from compute_api import dtypes, profiling
from xla_backend.profiling.marks import locations_in
from xla_backend.profiling.tracing import Profiled
from xla_backend.settings import call_settings, call_switches
from xla_backend.versions import OLD_JAX

Run = Callable[..., Sequence[Any]]

_NEEDS_X64 = frozenset({dtypes.int64, dtypes.uint64, dtypes.float64, dtypes.complex128})

# Older versions label a 4-bit device array with a layout that their own executables refuse.
_REFUSES_4_BIT_ARRAYS = OLD_JAX


def caller(
    executable: jax.stages.Compiled,
    program: ca.Program,
    constants: Sequence[Any],
    locations: Sequence[ca.Location] | None = None,
) -> Run:
    """`executable`, which takes `constants` last, as a function of the program's own arguments.

    Its marks stand for `locations`, or else for those of `program`.
    """
    compiled: Run = executable
    marked = list(locations_in(program)) if locations is None else locations
    profiled = Profiled(executable, marked, program.has_effects)
    given = [var.shape.dtype for var in program.parameters] + [x.dtype for x in constants]
    if _REFUSES_4_BIT_ARRAYS and not dtypes.INT4.isdisjoint(given):
        compiled = _with_4_bits_from_the_host(compiled)
    if wide := [i for i, var in enumerate(program.parameters) if var.shape.dtype in _NEEDS_X64]:
        compiled = _with_64_bits_from_the_host(compiled, wide)
    trailing, config = tuple(constants), jax.config

    def run(*arrays: Any) -> Sequence[Any]:
        # Entering the scope costs more than a whole call.
        if not (profiling.recording or True in call_switches(config)):
            return compiled(*arrays + trailing)
        with call_settings():
            if recording := profiling.current():
                return profiled.call(recording, lambda: compiled(*arrays + trailing))
            return compiled(*arrays + trailing)

    return run


def _with_4_bits_from_the_host(compiled: Run) -> Run:
    return lambda *arrays: compiled(*[np.array(x) if x.dtype in dtypes.INT4 else x for x in arrays])


def _with_64_bits_from_the_host(compiled: Run, positions: Sequence[int]) -> Run:
    def run(*arrays: Any) -> Sequence[Any]:
        for position in positions:
            if isinstance(arrays[position], np.ndarray):  # JAX would narrow it.
                with jax.enable_x64(True):
                    return compiled(*arrays)
        return compiled(*arrays)

    return run
