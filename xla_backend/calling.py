"""Calls what XLA has compiled."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

import compute_api as ca
from compute_api import dtypes
from xla_backend.settings import call_settings, call_switches
from xla_backend.versions import OLD_JAX

Run = Callable[..., Sequence[Any]]

_NEEDS_X64 = frozenset({dtypes.int64, dtypes.uint64, dtypes.float64, dtypes.complex128})

# Older versions label a 4-bit device array with a layout that their own executables refuse.
_REFUSES_4_BIT_ARRAYS = OLD_JAX


def caller(compiled: Run, program: ca.Program, constants: Sequence[Any]) -> Run:
    """`compiled`, which takes `constants` last, as a function of the program's own arguments."""
    given = [var.shape.dtype for var in program.parameters] + [x.dtype for x in constants]
    if _REFUSES_4_BIT_ARRAYS and not dtypes.INT4.isdisjoint(given):
        compiled = _with_4_bits_from_the_host(compiled)
    if wide := [i for i, var in enumerate(program.parameters) if var.shape.dtype in _NEEDS_X64]:
        compiled = _with_64_bits_from_the_host(compiled, wide)
    trailing, config = tuple(constants), jax.config

    def run(*arrays: Any) -> Sequence[Any]:
        if True in call_switches(config):  # Entering the scope costs more than a whole call.
            with call_settings():
                return compiled(*arrays + trailing)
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
