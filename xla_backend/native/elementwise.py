"""The elementwise ops that a formula may have, as functions of vectors."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType
from xla_backend.native import functions
from xla_backend.native.values import BOOL, FLOAT, INT, Value

ELEMENTS = {dtypes.float32: FLOAT, dtypes.int32: INT, dtypes.uint32: INT, dtypes.bool_: BOOL}
"""The dtypes that kernels work on."""

Function = Callable[..., Value]


def _where(condition: Value, x: Value, y: Value) -> Value:
    if x.element == FLOAT and x.name.startswith("%"):
        # LLVM would make a minimum of `where(x < y, x, y)`, and that flushes subnormals.
        x = x.code.pure(FLOAT, x.lanes, f'call {x.type} asm "", "=v,0"({x})', x)
    return condition.select(x, y)


def _constant(sizes: Value, *, value: Any) -> Value:
    if sizes.element != FLOAT:
        return sizes.like(int(value))
    return sizes.code.vector(int(np.array(value, np.float32).view(np.int32)), INT).bits_as(FLOAT)


def _convert(signed: bool) -> Function:
    def convert(x: Value, *, dtype: DType) -> Value:
        if dtype == dtypes.bool_:
            return x.differs(0)
        if x.element != FLOAT:
            return x.to(ELEMENTS[dtype], signed=signed)
        name = f"llvm.fpto{'s' if dtype == dtypes.int32 else 'u'}i.sat.v{x.lanes}i32.{x.suffix}"
        return x.code.pure(INT, x.lanes, f"call <{x.lanes} x i32> @{name}({x})", x)

    return convert


def _shift(instruction: str) -> Function:
    return lambda x, y: y.compare("ult", "", 32).select(x.binary(instruction, "", y & 31), 0)


def _intrinsic(name: str) -> Function:
    return lambda x, *others: x.intrinsic(name, *others)


def _unsigned_test(test: str) -> Function:
    return lambda x, y: x.compare(test, "", y)


_ANY: dict[str, Function] = {
    "constant": _constant,
    "convert": _convert(signed=True),
    "equal": Value.equals,
    "not_equal": Value.differs,
    "where": _where,
}
_NUMBER: dict[str, Function] = _ANY | {
    "add": operator.add,
    "bitcast": lambda x, dtype: x.bits_as(ELEMENTS[dtype]),
    "mul": operator.mul,
    "neg": operator.neg,
    "sub": operator.sub,
}
_SIGNED: dict[str, Function] = {
    "abs": abs,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "less": operator.lt,
    "less_equal": operator.le,
}
_UNSIGNED: dict[str, Function] = {
    "convert": _convert(signed=False),
    "greater": _unsigned_test("ugt"),
    "greater_equal": _unsigned_test("uge"),
    "less": _unsigned_test("ult"),
    "less_equal": _unsigned_test("ule"),
    "maximum": _intrinsic("umax"),
    "minimum": _intrinsic("umin"),
}
_LOGIC: dict[str, Function] = {
    "bitwise_and": operator.and_,
    "bitwise_not": operator.invert,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
}
_SHIFTS: dict[str, Function] = {
    "shift_left": _shift("shl"),
    "shift_right_arithmetic": lambda x, y: x >> y.intrinsic("umin", 31),
    "shift_right_logical": _shift("lshr"),
}
TRANSCENDENTAL: dict[str, Function] = {
    "cos": functions.cos,
    "erf": functions.erf,
    "exp": functions.exp,
    "expm1": functions.expm1,
    "gelu": functions.gelu,
    "log": functions.log,
    "log1p": functions.log1p,
    "logistic": functions.logistic,
    "silu": functions.silu,
    "sin": functions.sin,
    "tanh": functions.tanh,
}
_FLOAT: dict[str, Function] = TRANSCENDENTAL | {
    "ceil": _intrinsic("ceil"),
    "div": operator.truediv,
    "floor": _intrinsic("floor"),
    "is_finite": lambda x: abs(x) < math.inf,
    "maximum": _intrinsic("maximum"),
    "minimum": _intrinsic("minimum"),
    "round_even": _intrinsic("roundeven"),
    "rsqrt": lambda x: 1.0 / x.intrinsic("sqrt"),
    "sqrt": _intrinsic("sqrt"),
}
_INTEGER = _NUMBER | _LOGIC | _SHIFTS

ELEMENTWISE: dict[DType, dict[str, Function]] = {
    dtypes.float32: _NUMBER | _SIGNED | _FLOAT,
    dtypes.int32: _INTEGER | _SIGNED | {"maximum": Value.max, "minimum": Value.min},
    dtypes.uint32: _INTEGER | _UNSIGNED,
    dtypes.bool_: _ANY | _LOGIC,
}
"""By the dtype of the last operand."""
