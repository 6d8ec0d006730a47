"""Reads MLIR's types."""

from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo

import compute_api as ca
from compute_api import dtypes

_DTYPES = {
    "i1": dtypes.bool_,
    **{
        f"{sign}i{bits}": ca.as_dtype(f"int{bits}")
        for sign in ("", "s")
        for bits in (4, 8, 16, 32, 64)
    },
    **{f"ui{bits}": ca.as_dtype(f"uint{bits}") for bits in (4, 8, 16, 32, 64)},
    "index": dtypes.int64,
    "f8E4M3FN": dtypes.float8_e4m3fn,
    "f8E5M2": dtypes.float8_e5m2,
    "f16": dtypes.float16,
    "bf16": dtypes.bfloat16,
    "f32": dtypes.float32,
    "f64": dtypes.float64,
    "complex<f32>": dtypes.complex64,
    "complex<f64>": dtypes.complex128,
}
MAX_TUPLE_PARTS = 10_000


def shapes_of(kind: ir.Type) -> list[ca.Shape] | None:
    """The arrays in a value of this type, or None if we have no such arrays.

    A tuple is flattened. A token holds none, since effects already keep their order.
    """
    shapes: list[ca.Shape] = []
    pending = [kind]
    for _ in range(MAX_TUPLE_PARTS):
        if not pending:
            return shapes
        part = pending.pop()
        if isinstance(part, ir.TupleType):
            pending += [part.get_type(i) for i in reversed(range(part.num_types))]
        elif isinstance(part, ir.RankedTensorType) and part.has_static_shape:
            if (dtype := _DTYPES.get(str(part.element_type))) is None:
                return None
            shapes.append(ca.Shape(dtype, part.shape))
        elif not stablehlo.TokenType.isinstance(part):
            return None
    raise ca.ArgumentError(f"a tuple has more parts than the limit of {MAX_TUPLE_PARTS}")
