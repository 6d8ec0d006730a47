"""Where a StableHLO vector fails, asks mpmath whether the file or the backend is more right."""

import argparse
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mpmath
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.decomposition import decompose
from compute_api.dtypes import HostArray
from compute_api.interpreter import Interpreter
from conformance_tests.runner.vectors import failing, read_vector
from conformance_tests.straying import parts
from reference_backend import KERNELS
from reference_backend.precision import wide

_MOVES = "broadcast_in_dim concatenate gather pad reshape reverse slice transpose where"
_FUNCTIONS = "acos acosh asin asinh atan atanh cos cosh digamma erf erfc exp expm1 log log1p sin"
_FUNCTIONS += " sinh sqrt tan tanh"
_NUMPY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "abs": np.abs, "neg": np.negative}
_NUMPY |= {"maximum": np.maximum, "minimum": np.minimum, "equal": np.equal, "less": np.less}


def _exact(x: HostArray) -> HostArray:
    return np.asarray(np.frompyfunc(mpmath.mpmathify, 1, 1)(wide(x)), object)


def _on_arrays(function: Callable[..., Any]) -> Callable[..., HostArray]:
    return lambda *operands: np.asarray(function(*operands))


def _convert(x: HostArray, *, dtype: ca.DType) -> HostArray:
    return _exact(x) if dtype in dtypes.INEXACT else x.astype(dtype)


def _product(op: str, x: HostArray, y: HostArray, **attributes: Any) -> Any:
    return KERNELS[op](x, y, **attributes | {"result_dtype": x.dtype})


def _scatter_add(x: HostArray, indices: HostArray, updates: HostArray, **attributes: Any) -> Any:
    """The reference says where each update goes, when it is the only one."""
    assert attributes["mode"] == "add"
    for update, alone in zip(updates.flat, np.eye(updates.size), strict=True):
        hit = KERNELS["scatter"](
            np.zeros(x.shape), indices, alone.reshape(updates.shape), **attributes
        )
        x = x + hit * np.array(update, object)
    return x


class Exact(ca.Backend):
    """Keeps every float as an mpmath number, and never rounds one. It has few ops."""

    name = "exact"

    def __init__(self) -> None:
        self.kernels = {
            **{op: KERNELS[op] for op in (*_MOVES.split(), "bitwise_xor", "iota", "reduce_sum")},
            **{op: _on_arrays(function) for op, function in _NUMPY.items()},
            **{
                op: _on_arrays(np.frompyfunc(getattr(mpmath, op), 1, 1))
                for op in _FUNCTIONS.split()
            },
            **{op: functools.partial(_product, op) for op in ("conv_general", "dot_general")},
            "convert": _convert,
            "complex": _on_arrays(np.frompyfunc(mpmath.mpc, 2, 1)),
            "real": _on_arrays(np.frompyfunc(mpmath.re, 1, 1)),
            "imag": _on_arrays(np.frompyfunc(mpmath.im, 1, 1)),
            "div": _on_arrays(np.divide),
            "atan2": _on_arrays(np.frompyfunc(mpmath.atan2, 2, 1)),
            "scatter": _scatter_add,
        }

    def to_device(self, array: HostArray) -> HostArray:
        return _exact(array) if array.dtype in dtypes.INEXACT else array

    def to_host(self, array: HostArray) -> HostArray:
        return array


def errors(backend: ca.Backend, path: Path) -> Iterator[tuple[float, float]]:
    """For each number that fails its check, the backend's error and the file's."""
    program, names = read_vector(path)
    results, exact = [np.asarray(x) for x in backend.compile(program)()], Exact()
    for name, i in zip(names, range(0, len(results), 2), strict=True):
        ours, theirs = results[i : i + 2]
        if not failing(name, ours, theirs).any():
            continue
        truth = Interpreter(decompose(program, exact), exact)()[i]
        if ours.dtype in dtypes.COMPLEX:
            ours, theirs = parts(ours), parts(theirs)
            truth = np.array([(z.real, z.imag) for z in truth.flat]).reshape(ours.shape)
        wrong = failing(name, ours, theirs)
        for x, y, true in zip(wide(ours[wrong]), wide(theirs[wrong]), truth[wrong], strict=True):
            yield float(abs(true - x)), float(abs(true - y))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.vector_truth", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--backend", default="xla")
    options = parser.parse_args()
    mpmath.mp.prec = 200
    for path in options.files:
        if pairs := list(errors(ca.get_backend(options.backend), path)):
            nearer, (ours, theirs) = sum(x < y for x, y in pairs), np.max(pairs, 0)
            print(
                f"{path.name}: the backend is nearer in {nearer} of {len(pairs)}; "
                f"its worst error is {ours:.2g}, and the file's {theirs:.2g}"
            )


if __name__ == "__main__":
    main()
