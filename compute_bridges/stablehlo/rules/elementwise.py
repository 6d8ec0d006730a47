"""Elementwise ops. StableHLO defines some for dtypes on which ours have no arithmetic."""

import functools
from collections.abc import Callable
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_bridges.logarithms import logarithm
from compute_bridges.stablehlo.fused import multiply_add
from compute_bridges.stablehlo.op import InexpressibleError, Op, Rule

_SAME_NAME = "abs atan2 cbrt ceil complex floor imag is_finite log logistic maximum minimum real"
_SAME_NAME += " rsqrt sign sqrt tan tanh"
_STABLEHLO = {name: name for name in _SAME_NAME.split()} | {
    "add": "add",
    "and": "bitwise_and",
    "cosine": "cos",
    "count_leading_zeros": "clz",
    "divide": "div",
    "exponential": "exp",
    "exponential_minus_one": "expm1",
    "log_plus_one": "log1p",
    "multiply": "mul",
    "negate": "neg",
    "not": "bitwise_not",
    "or": "bitwise_or",
    "popcnt": "popcount",
    "power": "pow",
    "remainder": "rem",
    "round_nearest_afz": "round",
    "round_nearest_even": "round_even",
    "shift_left": "shift_left",
    "shift_right_arithmetic": "shift_right_arithmetic",
    "shift_right_logical": "shift_right_logical",
    "sine": "sin",
    "subtract": "sub",
    "xor": "bitwise_xor",
}
_CHLO = "acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc is_inf"
_CHLO += " is_neg_inf is_pos_inf lgamma next_after polygamma sinh tan zeta"
_BROADCASTING = (
    "add and atan2 complex divide maximum minimum multiply next_after or polygamma power"
)
_BROADCASTING += (
    " remainder shift_left shift_right_arithmetic shift_right_logical subtract xor zeta"
)

_COMPARISONS = {
    "EQ": "equal",
    "NE": "not_equal",
    "LT": "less",
    "LE": "less_equal",
    "GT": "greater",
    "GE": "greater_equal",
}
_ON_BOOL = {"add": "bitwise_or", "mul": "bitwise_and"}
# These read the sign bit in their own way, so a 4-bit operand is widened as that kind.
_READS_4_BITS_AS = {
    "clz": dtypes.uint4,
    "popcount": dtypes.uint4,
    "shift_right_arithmetic": dtypes.int4,
    "shift_right_logical": dtypes.uint4,
}


def with_arithmetic(f: ca.Function, x: ca.Value) -> ca.Value:
    """`x` in a dtype that has arithmetic, and holds all of its values."""
    if x.dtype in dtypes.FLOAT8:
        return f.convert(x, dtype=dtypes.float32)
    if x.dtype in dtypes.INT4:
        return f.convert(x, dtype=dtypes.int8 if x.dtype == dtypes.int4 else dtypes.uint8)
    return x


def apply(name: str, op: Op, *operands: ca.Value) -> ca.Value:
    """Our op `name`, on whatever dtype StableHLO allows it."""
    f, dtype = op.f, operands[0].dtype
    if dtype in ca.OPS[name].dtypes:
        return _method(f, name)(*operands)
    if dtype == dtypes.bool_ and name in _ON_BOOL:
        return _method(f, _ON_BOOL[name])(*operands)
    if dtype in dtypes.COMPLEX and name in _ON_COMPLEX:
        return _ON_COMPLEX[name](f, *operands)
    if dtype not in dtypes.INT4 | dtypes.FLOAT8 or name == "next_after":
        raise InexpressibleError(f"on {dtype}")
    read_as = _READS_4_BITS_AS.get(name, dtype)
    result = _method(f, name)(*[with_arithmetic(f, f.convert(x, dtype=read_as)) for x in operands])
    return f.convert(result - 4 if name == "clz" else result, dtype=op.shape.dtype)


def _method(f: ca.Function, name: str) -> Callable[..., ca.Value]:
    method: Callable[..., ca.Value] = getattr(f, name)
    return method


def _lexicographic(f: ca.Function, name: str, x: ca.Value, y: ca.Value) -> ca.Value:
    compare = _method(f, name)
    tied = f.equal(f.real(x), f.real(y))
    return f.where(tied, compare(f.imag(x), f.imag(y)), compare(f.real(x), f.real(y)))


def _complex_atan2(f: ca.Function, y: ca.Value, x: ca.Value) -> ca.Value:
    return f.log((x + y * 1j) / f.sqrt(x * x + y * y)) * -1j


_ON_COMPLEX: dict[str, Callable[..., ca.Value]] = {
    "maximum": lambda f, x, y: f.where(_lexicographic(f, "greater", x, y), x, y),
    "minimum": lambda f, x, y: f.where(_lexicographic(f, "less", x, y), x, y),
    "atan2": _complex_atan2,
    "cbrt": lambda f, x: f.pow(x, 1 / 3),
}


def _compare(op: Op, x: ca.Value, y: ca.Value) -> ca.Value:
    name = _COMPARISONS[op.choice("comparison_direction") or ""]
    if x.dtype not in ca.OPS[name].dtypes:
        return _lexicographic(op.f, name, x, y)
    return _method(op.f, name)(x, y, total_order=op.choice("compare_type") == "TOTALORDER")


def _clamp(op: Op, low: ca.Value, x: ca.Value, high: ca.Value) -> ca.Value:
    if x.dtype in ca.OPS["clamp"].dtypes:
        return op.f.clamp(x, low, high)
    return apply("minimum", op, apply("maximum", op, x, low), high)


def _high_product(op: Op, x: ca.Value, y: ca.Value) -> ca.Value:
    """The top half of the whole product."""
    f, dtype, width = op.f, x.dtype, dtypes.bit_width(x.dtype)
    if width < 64:
        whole = dtypes.int64 if ca.lowest(dtype) else dtypes.uint64
        return f.convert(
            (f.convert(x, dtype=whole) * f.convert(y, dtype=whole)) >> width, dtype=dtype
        )
    (a, b), (c, d) = ((z >> 32, z & 0xFFFFFFFF) for z in (x, y))
    middle = a * d + f.shift_right_logical(b * d, 32)
    return a * c + (middle >> 32) + ((b * c + (middle & 0xFFFFFFFF)) >> 32)


def _widened(formula: Callable[..., ca.Value]) -> Rule:
    """A rule of several ops, which rounds to a narrow float only once."""

    def rule(op: Op, *operands: ca.Value) -> ca.Value:
        wide = [with_arithmetic(op.f, x) for x in operands]
        wide = [op.f.convert(x, dtype=dtypes.accumulator(x.dtype)) for x in wide]
        return op.f.convert(formula(op.f, *wide), dtype=op.shape.dtype)

    return rule


def _broadcasting(rule: Rule) -> Rule:
    def broadcast(op: Op, *operands: ca.Value) -> Any:
        dims, axes = op.shape.dims, op.items("broadcast_dimensions")
        placed = [
            op.f.broadcast_in_dim(x, dims=dims, axes=axes)
            if axes and x.rank < len(dims)
            else op.f.broadcast_to(x, dims=dims)
            for x in operands
        ]
        return rule(op, *placed)

    return broadcast


RULES: dict[str, Rule] = {
    **{f"stablehlo.{name}": functools.partial(apply, ours) for name, ours in _STABLEHLO.items()},
    **{f"chlo.{name}": functools.partial(apply, name) for name in _CHLO.split()},
    **{
        f"chlo.broadcast_{name}": _broadcasting(
            functools.partial(apply, _STABLEHLO.get(name, name))
        )
        for name in _BROADCASTING.split()
    },
    "chlo.broadcast_compare": _broadcasting(_compare),
    "chlo.broadcast_select": lambda op, *operands: op.f.where(*operands),
    "stablehlo.exp2": _widened(lambda f, x: f.pow(2, x)),
    "stablehlo.fma": lambda op, *operands: multiply_add(op.f, *operands),
    "stablehlo.log2": _widened(lambda f, x: logarithm(f, x, 2)),
    "chlo.mulhi": _high_product,
    "chlo.square": lambda op, x: apply("mul", op, x, x),
    "stablehlo.clamp": _clamp,
    "stablehlo.compare": _compare,
    "stablehlo.select": lambda op, *operands: op.f.where(*operands),
}
