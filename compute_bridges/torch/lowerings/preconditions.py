"""What PyTorch refuses of an op that the graph itself has, whether or not that computes anything.

They are not held against the ops of a decomposition, which the user did not write.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import ml_dtypes
from torch import Tensor

import compute_api as ca
from compute_api import dtypes
from compute_bridges.torch.lowerings.indexing import checked
from compute_bridges.torch.lowerings.table import Call, Number, with_axis

# The arguments that must fit the dtype of the result.
_NUMBERS = {
    **dict.fromkeys(["add", "index_add", "rsub", "sub"], ("alpha",)),
    **dict.fromkeys(["clamp", "clamp_max", "clamp_min"], ("min", "max")),
    **dict.fromkeys(["constant_pad_nd", "fill", "scatter", "threshold"], ("value",)),
    **dict.fromkeys(["index_fill", "masked_fill"], ("value",)),
    **dict.fromkeys(["full", "full_like", "new_full"], ("fill_value",)),
    "hardtanh": ("min_val", "max_val"),
    "pow": ("exponent",),
    "scalar_tensor": ("s",),
}
_FLOATS = dtypes.ANY_FLOAT | dtypes.COMPLEX
_FILLS = frozenset(["fill", "full", "full_like", "new_full", "scalar_tensor"])
_READ_A_TENSOR_AS_A_NUMBER = frozenset(["index_fill", "masked_fill"])


def check_preconditions(call: Call, keywords: Mapping[str, Any]) -> None:
    """Makes a call raise where eager PyTorch would, and the op's lowering does not."""
    if call.op.namespace != "aten":
        return
    name = call.op._schema.name.partition("::")[2]
    formals = [formal.name for formal in call.op._schema.arguments]
    given = {**dict(zip(formals, call.arguments, strict=False)), **keywords}
    for formal in _NUMBERS.get(name, ()):
        _check_fits(call, name, given.get(formal))
    if name in _CHECKS:
        _CHECKS[name](call, given)


def _check_fits(call: Call, name: str, number: Any) -> None:
    dtype = call.out.dtype
    if dtype == dtypes.bool_ or call.out.size == 0 or _is_rounded_instead(name, call.out):
        return
    message = f"the number cannot be converted to {dtype} without overflow"
    if isinstance(number, (int, float, complex)):
        if not _fits(number, dtype):
            call.reject(call.f.constant(True), message.replace("the number", str(number)))
    elif isinstance(number, Tensor) and name in _READ_A_TENSOR_AS_A_NUMBER:
        x = call.tracer.value(number)
        if x.dtype != dtype and {x.dtype, dtype} <= dtypes.REAL:
            low, high = map(float, _range(dtype, from_integer=x.dtype in dtypes.INTEGER))
            x = call.cast(x, dtypes.float64)
            outside = ~((x >= low) & (x <= high))
            call.reject(
                outside & call.f.is_finite(x) if dtype in dtypes.FLOAT else outside, message
            )


def _is_rounded_instead(name: str, out: ca.Shape) -> bool:
    if out.dtype not in _FLOATS:
        return False
    if out.dtype.itemsize > 2:
        return name == "pow"
    return name in _FILLS and out.size == 1


def _fits(number: Number, dtype: ca.DType) -> bool:
    low, high = _range(dtype, from_integer=isinstance(number, int))
    return (dtype in dtypes.COMPLEX or not number.imag) and all(
        low <= part <= high or (dtype in _FLOATS and not math.isfinite(part))
        for part in (number.real, number.imag)
    )


def _range(dtype: ca.DType, from_integer: bool) -> tuple[float, float]:
    """A negative integer may wrap into an unsigned dtype."""
    if dtype in _FLOATS:
        most = float(ml_dtypes.finfo(dtypes.real_part(dtype)).max)
        return -most, most
    low, high = int(ca.lowest(dtype)), int(ca.highest(dtype))
    return -high if from_integer and not low else low, high


def _check_unused_indices(call: Call, x: Tensor, dim: int, index: Tensor) -> None:
    """An op with an empty result is not lowered, so its indices are checked here."""
    if call.out.size == 0 and call.tracer.value(index).shape.size != 0:
        checked(call, call.tracer.value(index), *with_axis(call.f, call.tracer.value(x), dim))


def _check_deviation(call: Call, given: Mapping[str, Any]) -> None:
    if isinstance(given.get("std"), Tensor):
        deviation = call.tracer.value(given["std"])
        call.reject(~(deviation >= 0), "expected standard deviations from 0")


_CHECKS: dict[str, Callable[[Call, Mapping[str, Any]], None]] = {
    **dict.fromkeys(
        ["index_select", "scatter", "scatter_add", "scatter_reduce"],
        lambda call, given: _check_unused_indices(
            call, given["self"], given["dim"], given["index"]
        ),
    ),
    "embedding": lambda call, given: _check_unused_indices(
        call, given["weight"], 0, given["indices"]
    ),
    "normal": _check_deviation,
}
