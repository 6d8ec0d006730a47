"""Runs StableHLO programs that check themselves, through custom calls on (actual, expected)."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.reporting import describe_difference
from conformance_tests.runner.outcomes import Outcome
from conformance_tests.running import WrongResultError
from conformance_tests.straying import parts
from reference_backend.precision import wide

GROUP = "vectors"
_MOST_ULPS, _TOLERANCE = 3, 1e-3
_DETAILS = re.compile(r"_(bool|u?int\d|b?float\d|complex\d).*|_*$")


def listed(folder: str) -> list[Outcome]:
    """A blank outcome for each `.mlir` file under `folder`, with its name's start as subject."""
    paths = sorted(x.relative_to(folder) for x in Path(folder).rglob("*.mlir") if x.is_file())
    if not paths:
        raise ca.ConfigError(f"found no .mlir file in {folder}; expected a folder of them")
    return [Outcome(x.as_posix(), _DETAILS.sub("", x.stem) or x.stem, GROUP, None) for x in paths]


def read_vector(path: str | Path) -> tuple[ca.Program, list[str]]:
    """A program that gives the actual and the expected array of each check, and their names."""
    from compute_bridges.stablehlo import Module  # It imports JAX, for the parser.

    f = ca.Builder("vector")
    names: list[str] = []
    outputs: list[ca.Value] = []

    def note(name: str, g: ca.Function, *pair: ca.Value) -> None:
        if g is not f or len(pair) != 2 or pair[0].shape != pair[1].shape:
            raise ca.ArgumentError(f"{name} must take two arrays of one shape, outside any region")
        names.append(name)
        outputs.extend(pair)

    calls = {name: functools.partial(note, name) for name in _CHECKS}
    Module(Path(path).read_bytes(), name=str(path)).replay(f, custom_calls=calls)
    if not names:
        raise ca.ArgumentError(f"{path} checks nothing; expected a call of {' or '.join(_CHECKS)}")
    return f.build(*outputs), names


def run_vector(config: str | ca.Backend, path: str | Path) -> None:
    """Raises `WrongResultError` unless each check in the file holds on the backend."""
    program, names = read_vector(path)
    results = iter(map(np.asarray, ca.get_backend(config).compile(program)()))
    for name, actual, expected in zip(names, results, results, strict=True):
        if (wrong := failing(name, actual, expected)).any():
            raise WrongResultError(f"{name}: {describe_difference([], actual, expected, wrong)}")


def failing(check: str, actual: HostArray, expected: HostArray) -> HostArray:
    """Marks the elements for which the check of that name does not hold."""
    if actual.dtype in dtypes.COMPLEX:
        return np.asarray(failing(check, parts(actual), parts(expected)).any(-1))
    if actual.dtype not in dtypes.ANY_FLOAT:
        return np.asarray(actual != expected)
    with np.errstate(all="ignore"):
        x, y = wide(actual), wide(expected)
        near = np.isfinite(x) & np.isfinite(y) & _CHECKS[check](actual, expected)
    return np.asarray(~(near | (x == y) | (np.isnan(x) & np.isnan(y))))


def _within_ulps(actual: HostArray, expected: HostArray) -> HostArray:
    """Counts the floats between the two, as the bits of their magnitudes do."""
    first, second = (
        np.abs(x).view(dtypes.unsigned_like(x.dtype)).astype(np.uint64) for x in (actual, expected)
    )
    apart = np.maximum(first, second) - np.minimum(first, second)
    same_sign = np.signbit(wide(actual)) == np.signbit(wide(expected))
    return np.asarray(np.where(same_sign, apart, first + second) <= _MOST_ULPS)


_CHECKS: dict[str, Callable[..., HostArray | bool]] = {
    "check.expect_eq": lambda actual, expected: False,
    "check.expect_close": _within_ulps,
    "check.expect_almost_eq": lambda x, y: np.abs(wide(x) - wide(y)) <= _TOLERANCE,
}
