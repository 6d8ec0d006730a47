"""Cases for the Fourier family."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, DTypeLike, HostArray
from compute_api.ops.fourier import real_bins
from conformance_tests.bounds import Bound, Step, epsilon
from conformance_tests.choices import Choices
from conformance_tests.inputs import LARGE, array, random, with_entries
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage
from reference_backend.precision import wide


def _magnitudes(step: Step) -> HostArray:
    """The magnitude of each operand's terms. One of `irfft` may stand for two, or lose a part."""
    x, axes = wide(step.operands[0]), step.attributes["axes"]
    if "size" not in step.attributes:
        return np.asarray(np.abs(x))
    is_real = real_bins(step.attributes["size"]).reshape(-1, *[1] * (x.ndim - 1 - axes[-1]))
    return np.where(is_real, np.abs(x.real if len(axes) == 1 else x), 2 * np.abs(x))


def _bound(*, inverse: bool) -> Bound:
    def error(step: Step) -> Any:
        (result,), axes = step.results, step.attributes["axes"]
        count = math.prod(max(step.operands[0].shape[axis], result.shape[axis]) for axis in axes)
        info = ml_dtypes.finfo(dtypes.real_part(result.dtype))
        total = _magnitudes(step).sum(axes, keepdims=True)
        # A length that does not split takes three longer transforms, whose errors add up.
        relative = 2 * (2 + math.log2(count)) * epsilon(result.dtype)
        rounding = relative * total / (count if inverse else 1)
        underflow = 8 * count * float(info.smallest_normal) * (total > 0)
        return np.where(total <= float(info.max) / 4, rounding + underflow, np.inf)

    text = (
        f"2 (2 + log2 n) eps S{' / n' * inverse}, where S sums the magnitudes of the n terms of "
        "one transform, and 8n times the least normal number for underflow; any value in a "
        "transform whose S is NaN or above a quarter of the greatest float"
    )
    return Bound(text, error, signed_zeros=False)


def _cases(name: str, dtype: DType) -> Iterator[Case]:
    def case(title: str, *dims: int, **attributes: Any) -> Case:
        return Case(title, op(name, **attributes), [random(dtype, dims)])

    yield case("batch", 3, 2, 60)
    yield case("long-prime", LARGE, **({"size": LARGE} if name == "irfft" else {}))
    yield case("two-axes", 6, 3, 17, axes=(2, 0))
    yield case("no-batch", 0, 5)
    spoilt = with_entries(random(dtype, (3, 9)), {1: np.nan, 20: np.inf})
    yield Case(
        "non-finite-rows",
        op(name),
        [spoilt],
        check=lambda y: bool(np.isnan(y[0]).any() and not np.isfinite(y[2]).all()),
    )
    if dtypes.real_part(dtype) != dtypes.float32:
        return
    yield case("power-of-two", 2, 4097 if name == "irfft" else 8192)
    yield case("one-element", 3, 1, **({"size": 1} if name == "irfft" else {}))
    yield case("first-axis", 7, 33, axes=0)
    yield case("three-axes", 2, 5, 4, 3, axes=(1, 2, 3))
    yield case("five-axes", 2, 3, 1, 4, 2, 3, axes=(5, 0, 2, -2, 3))
    yield Case("impulse", op(name), [with_entries(np.zeros(1031, dtype), {5: 1})])
    yield Case("constant", op(name), [np.full(1031, 0.1, dtype)])
    yield Case("far-apart-rows", op(name), [random(dtype, (2, 19)) * array([[1e30], [1e-30]])])
    if name == "irfft":
        yield case("cut", 2, 9, size=7)
        yield case("padded", 4, 3, axes=(1, 0), size=13)


def _known(
    name: str, title: str, x: Any, expected: Any, dtype: DTypeLike = "complex64", **attributes: Any
) -> Case:
    return Case(title, op(name, **attributes), [array(x, dtype)], expected)


def _invalid(
    name: str,
    says: str,
    dims: Sequence[int],
    error: type[ca.ComputeError] = ca.ShapeError,
    **attributes: Any,
) -> Invalid:
    x = np.zeros(dims, np.float32 if name == "rfft" else np.complex64)
    return Invalid(lambda f: op(name, **attributes)(f, x), error, says)


def _use_transform(c: Choices, x: ca.Value) -> Any:
    axes = c.shuffled(range(x.rank))[-c.pick((1, 1, 2, 3)) :]
    size = {"size": c.size()} if c.op == "irfft" and c.chance() else {}
    return c.apply(x, axes=axes, **size)


def _record(name: str, known: Sequence[Case], invalid: Sequence[Invalid] = ()) -> OpRecord:
    shared = [
        _invalid(name, "a scalar has no axes", ()),
        _invalid(name, "out of range", [4], axes=1),
        _invalid(name, "twice", (4, 4), axes=(1, -1)),
        _invalid(name, "at least one axis", [4], axes=()),
        _invalid(name, "axis 1 is empty", (4, 0)),
    ]
    bound = _bound(inverse=name.startswith("i"))
    usage = Usage(_use_transform, ARRAYS)
    return OpRecord(name, bound, functools.partial(_cases, name), known, [*shared, *invalid], usage)


RAMP = [1, 2, 3, 4]
SPECTRUM = [10, -2 + 2j, -2, -2 - 2j]
SQUARE = [[1, 2], [3, 4]]
SQUARE_SPECTRUM = [[10, -2], [-4, 0]]
ODD_SPECTRUM = [6, complex(-1.5, math.sqrt(0.75))]

RECORDS = [
    _record(
        "fft",
        [
            _known("fft", "ramp", RAMP, SPECTRUM),
            _known("fft", "columns", SQUARE, [[4, 6], [-2, -2]], axes=0),
            _known("fft", "square", SQUARE, SQUARE_SPECTRUM, axes=(0, 1)),
            _known("fft", "prime", np.eye(19)[1], np.exp(-2j * np.pi * np.arange(19) / 19)),
        ],
    ),
    _record(
        "ifft",
        [
            _known("ifft", "ramp", SPECTRUM, RAMP),
            _known("ifft", "square", SQUARE_SPECTRUM, SQUARE, "complex128", axes=(0, 1)),
        ],
    ),
    _record(
        "rfft",
        [
            _known("rfft", "ramp", RAMP, SPECTRUM[:3], "float32"),
            _known("rfft", "odd", RAMP[:3], ODD_SPECTRUM, "float64"),
            _known("rfft", "passes-the-top-of-float16", [60000] * 2, [120000, 0], "float16"),
            _known(
                "rfft", "cuts-the-last-named", [[1]] * 4, [[4], [0], [0]], "float32", axes=(1, 0)
            ),
        ],
    ),
    _record(
        "irfft",
        [
            _known("irfft", "ramp", SPECTRUM[:3], RAMP),
            _known("irfft", "odd", ODD_SPECTRUM, RAMP[:3], "complex128", size=3),
            _known("irfft", "cut", [*SPECTRUM, np.nan], RAMP, size=4),
            _known("irfft", "padded", [8], [2, 2, 2, 2], size=4),
            _known("irfft", "ignores-parts", [10 + 5j, -2 + 2j, -2 + 1e30j], RAMP),
            _known(
                "irfft", "ignores-nan", [complex(10, np.nan), -2 + 2j, complex(-2, np.inf)], RAMP
            ),
            _known("irfft", "long-ignores-parts", [2062 + 1e9j, *[0] * 1030, 1e9j], 1),
        ],
        [
            _invalid("irfft", "expected size=", [1]),
            _invalid("irfft", "size must be at least 1", [3], size=0),
            _invalid("irfft", "size must be an integer", [3], ca.ArgumentError, size=(4,)),
        ],
    ),
]
