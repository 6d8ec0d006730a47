"""Convolution."""

from jax import Array, lax

from compute_api import dtypes
from compute_api.dtypes import DType
from compute_api.ops.convolution import conv_axes
from compute_api.ops.geometry import Pairs
from compute_api.shapes import Dims


def conv_general(
    x: Array,
    kernel: Array,
    *,
    layout: tuple[str, str, str],
    strides: Dims,
    padding: Pairs,
    input_dilation: Dims,
    kernel_dilation: Dims,
    feature_groups: int,
    batch_groups: int,
    precision: str,
    result_dtype: DType,
) -> Array:
    total = lax.conv_general_dilated(
        x,
        kernel,
        strides,
        padding,
        input_dilation,
        kernel_dilation,
        lax.ConvDimensionNumbers(*conv_axes(layout, x.ndim)),
        feature_groups,
        batch_groups,
        lax.Precision(precision),
        dtypes.accumulator(result_dtype),
    )
    return total.astype(result_dtype)


KERNELS = {"conv_general": conv_general}
