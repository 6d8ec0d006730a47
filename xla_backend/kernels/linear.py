"""Matrix products."""

from jax import Array, lax

from compute_api import dtypes
from compute_api.dtypes import DType
from compute_api.shapes import Dims


def dot_general(
    x: Array,
    y: Array,
    *,
    contracting_axes: tuple[Dims, Dims],
    batch_axes: tuple[Dims, Dims],
    precision: str,
    result_dtype: DType,
) -> Array:
    total = lax.dot_general(
        x,
        y,
        (contracting_axes, batch_axes),
        lax.Precision(precision),
        dtypes.accumulator(result_dtype),
    )
    return total.astype(result_dtype)


KERNELS = {"dot_general": dot_general}
