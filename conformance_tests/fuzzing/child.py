"""What runs in the child process, which alone loads the backend under test."""

import functools

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from conformance_tests.crosscheck.stepping import Stepper
from conformance_tests.fuzzing.generating import Supported
from conformance_tests.fuzzing.recipes import Recipe


@functools.cache
def _backend(config: str) -> ca.Backend:
    return ca.get_backend(config)


def prepare(config: str) -> None:
    """Loads the backend, so that its start does not count against a program's time."""
    _backend(config)


def describe(config: str) -> tuple[Supported, bool]:
    """What the backend supports, and whether it flushes subnormals."""
    backend = _backend(config)
    supported = {
        name: frozenset(dtype for dtype in op.dtypes if backend.support(name, dtype))
        for name, op in ca.OPS.items()
    }
    return supported, backend.flushes_subnormals


def run(config: str, recipe: Recipe, one_by_one: bool) -> list[HostArray] | str | None:
    """The results, or what went wrong, or None if the backend declines the program.

    `one_by_one` compiles each op alone, and holds it to its bound.
    """
    program, arguments = recipe.build()
    backend = Stepper(_backend(config)) if one_by_one else _backend(config)
    try:
        return [np.array(x) for x in backend.compile(program)(*arguments)]
    except ca.NotSupportedError:
        return None  # `support` speaks of a typical use, and a kernel may decline another.
    except Exception as error:
        return f"{type(error).__name__}: {error}"
