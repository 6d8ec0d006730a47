"""Elementwise ops of several operands, which PyTorch promotes to one dtype."""

from collections.abc import Callable
from typing import Any

import torch

import compute_api as ca
from compute_api import dtypes
from compute_bridges.torch.lowerings.table import Call, Number, lowers
from compute_bridges.torch.tensors import FROM_TORCH

Formula = Callable[[ca.Function, ca.Value, ca.Value], ca.Value]
Operand = ca.Value | Number


def _gcd(f: ca.Function, x: ca.Value, y: ca.Value) -> ca.Value:
    dims = ca.broadcast_shapes(x.dims, y.dims)
    result: ca.Value = f.while_loop(
        lambda f, a, b: f.reduce_max(b != 0),
        lambda f, a, b: (f.where(b == 0, a, b), f.where(b == 0, b, f.rem(a, b))),
        *(f.broadcast_to(abs(z), dims=dims) for z in (x, y)),
    )[0]
    return result


_FORMULAS: dict[str, Formula] = {
    "atan2": ca.Function.atan2,
    "maximum": ca.Function.maximum,
    "minimum": ca.Function.minimum,
    "bitwise_and": ca.Function.bitwise_and,
    "bitwise_or": ca.Function.bitwise_or,
    "bitwise_xor": ca.Function.bitwise_xor,
    "fmax": lambda f, x, y: f.where((x >= y) | (y != y), x, y),
    "fmin": lambda f, x, y: f.where((x <= y) | (y != y), x, y),
    "hypot": lambda f, x, y: abs(f.complex(x, y)),
    "gcd": _gcd,
    "zeta": ca.Function.zeta,
}
_COMPARISONS: dict[str, Formula] = {
    "eq": ca.Function.equal,
    "ne": ca.Function.not_equal,
    "lt": ca.Function.less,
    "le": ca.Function.less_equal,
    "gt": ca.Function.greater,
    "ge": ca.Function.greater_equal,
}


def _register(names: str, formula: Formula) -> None:
    lowers(names)(lambda call, x, y: formula(call.f, call.wide(x), call.wide(y)))


def _register_comparison(name: str, formula: Formula) -> None:
    @lowers(f"{name} prims::{name}")
    def compare(call: Call, x: Operand, y: Operand) -> ca.Value:
        dtype = FROM_TORCH[torch.result_type(*call.arguments)]
        return formula(call.f, call.cast(x, dtype), call.cast(y, dtype))


for _name, _formula in _FORMULAS.items():
    _register(f"{_name} prims::{_name}", _formula)
for _name, _formula in _COMPARISONS.items():
    _register_comparison(_name, _formula)
_register("logical_and", ca.Function.logical_and)
_register("logical_or", ca.Function.logical_or)
_register("logical_xor", ca.Function.logical_xor)
_register("__lshift__ prims::shift_left", ca.Function.shift_left)


@lowers("__rshift__ prims::shift_right_arithmetic")
def _shift_right(call: Call, x: Operand, y: Operand) -> ca.Value:
    return call.cast(x) >> call.cast(y)


@lowers("add prims::add")
def _add(call: Call, x: Operand, y: Operand, alpha: Number = 1) -> ca.Value:
    x, y = call.wide(x), call.wide(y) if alpha == 1 else _mul(call, y, alpha)
    return x | y if x.dtype == dtypes.bool_ else x + y


@lowers("sub prims::sub")
def _sub(call: Call, x: Operand, y: Operand, alpha: Number = 1) -> ca.Value:
    return call.wide(x) - (call.wide(y) if alpha == 1 else _mul(call, y, alpha))


@lowers("mul prims::mul")
def _mul(call: Call, x: Operand, y: Operand) -> ca.Value:
    x, y = call.wide(x), call.wide(y)
    return x & y if x.dtype == dtypes.bool_ else x * y


@lowers("prims::fma")
def _multiply_add(call: Call, x: Operand, y: Operand, z: Operand) -> ca.Value:
    return _mul(call, x, y) + call.wide(z)


def _divisor(call: Call, y: Operand) -> ca.Value:
    divisor = call.wide(y)
    if divisor.dtype in dtypes.INTEGER and not (isinstance(y, int) and y):
        call.reject(divisor == 0, "ZeroDivisionError")
    return divisor


@lowers("div.Tensor div.Scalar prims::div")
def _div(call: Call, x: Operand, y: Operand) -> ca.Value:
    return call.f.div(call.wide(x), _divisor(call, y))


@lowers("fmod prims::fmod")
def _fmod(call: Call, x: Operand, y: Operand) -> ca.Value:
    return call.f.rem(call.cast(x), call.cast(_divisor(call, y)))


@lowers("remainder prims::remainder")
def _remainder(call: Call, x: Operand, y: Operand) -> ca.Value:
    """It has the sign of the divisor."""
    rest, y = _fmod(call, x, y), call.cast(y)
    return call.f.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


# PyTorch computes these powers by other means, which shows at -inf and in the last bit.
_POWERS: dict[Number, Callable[[ca.Function, ca.Value], ca.Value]] = {
    1: lambda f, x: x,
    2: lambda f, x: x * x,
    3: lambda f, x: x * x * x,
    0.5: ca.Function.sqrt,
    -0.5: ca.Function.rsqrt,
    -1: lambda f, x: 1 / x,
    -2: lambda f, x: 1 / (x * x),
}


@lowers("pow prims::pow")
def _pow(call: Call, x: Operand, y: Operand) -> ca.Value:
    if call.out.dtype == dtypes.bool_:
        return call.cast(x) | ~call.cast(y)
    if isinstance(y, (int, float)) and y in _POWERS:
        return _POWERS[y](call.f, call.wide(x))
    return call.f.pow(call.wide(x), call.wide(y))


@lowers("nextafter prims::nextafter")
def _next_after(call: Call, x: Operand, y: Operand) -> ca.Value:
    return call.f.next_after(call.cast(x), call.cast(y))


@lowers("complex")
def _complex(call: Call, real: ca.Value, imag: ca.Value) -> ca.Value:
    return call.f.complex(real, imag)


@lowers("polar")
def _polar(call: Call, size: ca.Value, angle: ca.Value) -> ca.Value:
    return call.f.complex(size * call.f.cos(angle), size * call.f.sin(angle))


@lowers("where.self prims::where")
def _where(call: Call, condition: ca.Value, x: Operand, y: Operand) -> ca.Value:
    return call.f.where(call.cast(condition, dtypes.bool_), call.cast(x), call.cast(y))


@lowers("clamp")
def _clamp(call: Call, x: ca.Value, low: Any, high: Any) -> ca.Value:
    x = call.cast(x)
    if low is not None:
        x = call.f.maximum(x, call.cast(low))
    return x if high is None else call.f.minimum(x, call.cast(high))
