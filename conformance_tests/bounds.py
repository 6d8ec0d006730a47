"""How far the result of one op may lie from the reference's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from reference_backend.precision import wide


@dataclass(frozen=True)
class Step:
    """One op as the reference ran it."""

    kernel: Callable[..., Any]
    operands: tuple[HostArray, ...]
    attributes: Mapping[str, Any]
    results: tuple[HostArray, ...]

    def magnitudes(self) -> HostArray:
        """The first result again, in `float64`, from the magnitudes of the finite operands."""
        operands = [
            np.where(np.isfinite(x), np.abs(x), 0).astype(x.dtype)
            if x.dtype in dtypes.INEXACT
            else x
            for x in map(wide, self.operands)
        ]
        attributes = dict(self.attributes)
        if "result_dtype" in attributes:
            attributes["result_dtype"] = operands[0].dtype
        return np.asarray(np.abs(self.kernel(*operands, **attributes)))


@dataclass(frozen=True)
class Bound:
    """The accuracy that one op promises."""

    text: str
    """The bound in words, for the manual."""
    error: Callable[[Step], Any] | None = None
    """The absolute error allowed in each element (of each part, if complex): an array that
    broadcasts to the result, or a tuple with one for each result. Infinity allows any value.
    Any other error applies only to finite floats."""
    keeps_bits: bool = False
    """Whether the op only moves data, so that subnormals and the bits of a NaN come through."""
    signed_zeros: bool | Callable[[Mapping[str, Any]], bool] = True
    """Whether the sign of a zero result counts, which may depend on the attributes."""

    def counts_zero_signs(self, attributes: Mapping[str, Any]) -> bool:
        """`signed_zeros`, for a node with these attributes."""
        return self.signed_zeros(attributes) if callable(self.signed_zeros) else self.signed_zeros


BITS = Bound("every bit", keeps_bits=True)
EXACT = Bound("exact")


def epsilon(dtype: DType) -> float:
    """The spacing of `dtype`, or of its parts, just above 1."""
    return float(ml_dtypes.finfo(dtypes.real_part(dtype)).eps)


def ulp(x: HostArray) -> HostArray:
    """The spacing of the dtype of `x` at each element's magnitude, in `float64`."""
    info = ml_dtypes.finfo(dtypes.real_part(x.dtype))
    size = np.fmin(np.fmax(np.abs(wide(x)), float(info.smallest_normal)), float(info.max))
    return np.asarray(np.ldexp(float(info.eps), np.frexp(size)[1] - 1))


def ulps(
    *,
    half: float = 1,
    single: float,
    double: float,
    complex: float = 0,
    floor: float = 0,
    signed_zeros: bool = True,
) -> Bound:
    """A bound in units in the last place, for 16-bit, 32-bit and 64-bit floats.

    The unit of a complex result is that of its magnitude. `floor` is for a function with roots:
    a smaller result is given the unit of `floor`. Integers are exact.
    """

    def error(step: Step) -> Any:
        (result,) = step.results
        if result.dtype not in dtypes.INEXACT:
            return 0
        is_complex = any(x.dtype in dtypes.COMPLEX for x in (*step.operands, result))
        count = complex if is_complex else {2: half, 4: single, 8: double}[result.dtype.itemsize]
        return count * np.maximum(ulp(result), floor and ulp(np.array(floor, result.dtype)))

    counts = {"16-bit": half, "float32": single, "float64": double, "complex": complex}
    parts = [f"{count:g} ({name})" for name, count in counts.items() if count]
    text = f"ULPs: {', '.join(parts)}" if parts else "exact"
    text += "; real results are exact" * (list(counts.values()).count(0) == 3 and complex > 0)
    text += f"; below {floor:g}, the ULP of {floor:g}" * (floor > 0)
    return Bound(text, error, signed_zeros=signed_zeros)


def finite_sizes(x: HostArray) -> HostArray:
    """The magnitudes of the finite elements. The others decide a result with no room for error."""
    return np.where(np.isfinite(x), np.abs(wide(x)), 0)


def sum_error(result: HostArray, magnitude: Any, count: Any) -> Any:
    """The error of a sum of `count` terms whose magnitudes add up to `magnitude`.

    Roundings mostly cancel, hence the root; equal terms all round one way, hence the eighth.
    """
    if result.dtype not in dtypes.INEXACT:
        return 0
    kept_in = dtypes.real_part(dtypes.accumulator(result.dtype))
    info = ml_dtypes.finfo(kept_in)
    error = (2 + np.sqrt(count) + count / 8) * epsilon(kept_in) * magnitude
    error = error + count * float(info.smallest_subnormal) + ulp(result) * (magnitude > 0)
    return np.where(magnitude > float(info.max), np.inf, error)  # A partial sum may overflow.


def terms(count: Callable[[Step], Any]) -> Bound:
    """The bound of an op whose elements each add up `count(step)` operands, or their products."""

    def error(step: Step) -> Any:
        if step.results[0].dtype not in dtypes.INEXACT:
            return 0
        return sum_error(step.results[0], step.magnitudes(), count(step))

    return Bound("sum", error, signed_zeros=False)
