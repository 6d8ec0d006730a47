"""The records of the elementary functions, which all go wrong in the same few places."""

import math
from collections.abc import Callable, Iterator, Sequence

import ml_dtypes
import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.bounds import Bound
from conformance_tests.inputs import array, special, unary_cases
from conformance_tests.records import Case, OpRecord, op
from reference_backend.kernels.complexes import join
from reference_backend.precision import narrow

REAL_CUTS = [complex(x, zero) for x in (-4, -0.5, 0.5, 4) for zero in (0.0, -0.0)]
"""Points on both sides of the real axis, along which most branch cuts lie."""
IMAGINARY_CUTS = [complex(z.imag, z.real) for z in REAL_CUTS]


def every_value(dtype: DType) -> HostArray:
    """All bit patterns of a 16-bit dtype."""
    return np.arange(2**16, dtype=np.uint16).view(dtype)


def hard_values(dtype: DType) -> HostArray:
    """Values near roots, poles, branch points, overflow and underflow, and where formulas meet."""
    if dtype.itemsize == 2:
        return every_value(dtype)
    info = ml_dtypes.finfo(part := dtypes.real_part(dtype))
    eps, tiny, most = float(info.eps), float(info.smallest_normal), float(info.max)
    top = math.log(most)  # Where `exp` overflows.
    sizes = [1.9 * tiny, tiny / 3, math.sqrt(tiny) / 9, 1e-4, 0.41, 0.72, 1 - eps, 1 + eps, 2.0**31]
    sizes += [math.pi / 2, math.pi, 2 * math.pi + 1e-4, 63.7, top - 0.1, top + 0.2, top + 0.6]
    sizes += [1 + 2**17 * eps, 19.9, top + 0.9, math.sqrt(most) * 3, most / 1.3]
    if dtype in dtypes.FLOAT:
        steps = 2.0 ** -np.arange(0, info.nmant + 1, 0.5)
        sizes += [*steps, *(1 - steps), *(1 + steps), *np.linspace(0, 1, 200)]
        sizes += [*np.linspace(0, top + 40, 400), *(top + np.linspace(-1, 1, 50))]
        sizes += [*(np.arange(1, 200) * math.pi / 2), *np.geomspace(tiny, most / 2, 400)]
    values = np.hstack([special(part), narrow(np.outer([1, -1], sizes).ravel(), part)])
    return values if dtype in dtypes.FLOAT else join(*np.meshgrid(values, values)).ravel()


def elementary_cases(
    name: str, *, low: float = -4, high: float = 4
) -> Callable[[DType], Iterator[Case]]:
    """The cases of an elementwise op, with its `hard_values`. It is most used `low` to `high`."""

    def cases(dtype: DType) -> Iterator[Case]:
        usual = unary_cases(name, low=low, high=high)(dtype)
        if dtype in dtypes.INEXACT:
            values = np.hstack([hard_values(dtype), *next(usual).inputs])
            yield Case("hard", op(name), [np.resize(values, values.size | 1)])
            if dtype in (dtypes.float32, dtypes.float64):
                # A compiler may have another algorithm for arrays that fill its vectors.
                yield Case("whole-vectors", op(name), [np.resize(values, (values.size | 63) + 1)])
        yield from usual

    return cases


def sign_bit_case(name: str, dtype: DType, function: np.ufunc) -> Case:
    """The op gives the very bits that `function` does, for zeros and subnormals too.

    NaNs are left out, since a GPU replaces their bits.
    """
    values = hard_values(dtype)
    with np.errstate(invalid="ignore"):
        values = values[~np.isnan(values)]
    bits = function(values).tobytes()
    return Case("bits", op(name), [values], check=lambda result: result.tobytes() == bits)


def answers(name: str, title: str, dtype: str, pairs: Sequence[tuple[complex, complex]]) -> Case:
    """A case with known answers, given as pairs of an input and its result."""
    inputs, results = zip(*pairs, strict=True)
    return Case(title, op(name), [array(inputs, dtype)], list(results))


def elementary(
    name: str,
    bound: Bound,
    real: Callable[[float], float],
    of_complex: Callable[[complex], complex],
    *,
    low: float = -4,
    high: float = 4,
    cuts: Sequence[complex] = (),
    known: Sequence[Case] = (),
) -> OpRecord:
    """The record of a function that Python computes as `real` and `of_complex`.

    Those give its known answers: between `low` and `high`, in each quadrant, and at `cuts`.
    """
    reals = [low + (high - low) * step / 8 for step in range(1, 8)]
    complexes = [0.5 + 0.25j, -1.5 + 2j, -0.75 - 3j, 2.5 - 1j, *cuts]
    python = [
        answers(name, "real", "float32", [(x, real(x)) for x in reals]),
        answers(name, "complex", "complex64", [(z, of_complex(z)) for z in complexes]),
    ]
    return OpRecord(name, bound, elementary_cases(name, low=low, high=high), [*python, *known])
