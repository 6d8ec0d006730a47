"""Changes of dtype."""

import compute_api as ca
from compute_api import dtypes
from compute_bridges.stablehlo.op import Op, Rule
from compute_bridges.stablehlo.rules.elementwise import with_arithmetic


def _convert(op: Op, x: ca.Value) -> ca.Value:
    """StableHLO drops an imaginary part on the way to `bool` too."""
    is_test = x.dtype in dtypes.COMPLEX and op.shape.dtype == dtypes.bool_
    return op.f.convert(op.f.real(x) if is_test else x, dtype=op.shape.dtype)


def _unsigned(dtype: ca.DType) -> ca.DType:
    return ca.as_dtype(f"uint{dtypes.bit_width(dtype)}")


def _bitcast(op: Op, x: ca.Value) -> ca.Value:
    f, dtype = op.f, op.shape.dtype
    if x.dtype == dtype:
        return x
    # Bits and the parts of a complex number are both one more last axis, low one first.
    if x.dtype == dtypes.bool_:
        whole = dtypes.uint64 if dtype.itemsize == 8 else dtypes.uint32
        places = f.iota(shape=x.shape.with_dtype(whole), axis=-1)
        x = f.reduce_sum(f.convert(x, dtype=whole) << places, axes=-1)
        return f.bitcast(f.convert(x, dtype=_unsigned(dtype)), dtype=dtype)
    if dtype == dtypes.bool_:
        x = with_arithmetic(f, f.bitcast(x, dtype=_unsigned(x.dtype)))[..., None]
        return ((x >> f.iota(shape=op.shape.with_dtype(x.dtype), axis=-1)) & 1) == 1
    if x.dtype in dtypes.COMPLEX:
        parts = f.concatenate(f.real(x)[..., None], f.imag(x)[..., None], axis=-1)
        parts = f.bitcast(parts, dtype=dtypes.real_part(dtype))
        return f.complex(parts[..., 0], parts[..., 1])
    return f.bitcast(x, dtype=dtype)


def _reduce_precision(op: Op, x: ca.Value) -> ca.Value:
    bits = {name: op.value(name) for name in ("exponent_bits", "mantissa_bits")}
    return op.f.convert(op.f.reduce_precision(with_arithmetic(op.f, x), **bits), dtype=x.dtype)


RULES: dict[str, Rule] = {
    "stablehlo.bitcast_convert": _bitcast,
    "stablehlo.convert": _convert,
    "stablehlo.reduce_precision": _reduce_precision,
}
