"""Convolutions. A dense one is a product, whose left operand is a view of every window."""

import functools
import math
from typing import Any, NamedTuple

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.convolution import conv_axes
from compute_api.ops.geometry import Windows
from compute_api.shapes import Dims
from xla_backend.native.cursor import Output
from xla_backend.native.views import View, merged
from xla_backend.tuned import depthwise
from xla_backend.tuned.bands import MOST_TAPS
from xla_backend.tuned.maps import stored
from xla_backend.tuned.padding import is_modest, padded
from xla_backend.tuned.plan import Plan, Tuned
from xla_backend.tuned.products import multiply
from xla_backend.tuned.results import Result

_FEWEST_OUTPUTS = 3


class _Convolution(NamedTuple):
    """Each view is (batch, *spatial, channels). For the kernel, inputs count as its batch."""

    x: View
    kernel: View
    order: Dims
    """Arranges the result in that way."""
    windows: Windows


def conv_general(
    plan: Plan,
    result: Result,
    x: View,
    kernel: View,
    *,
    feature_groups: int,
    batch_groups: int,
    **how: Any,
) -> None:
    (n, c, *spatial), (o, i, *taps), (rows, columns, *places) = conv_axes(
        how["layout"], len(x.dims)
    )
    x, kernel = x.transposed((n, *spatial, c)), kernel.transposed((i, *taps, o))
    windows = _windows(kernel.dims[1:-1], how)
    conv = _Convolution(x, kernel, (rows, *places, columns), windows)
    groups, counts = feature_groups * batch_groups, windows.output_dims(x.dims[1:-1])
    outputs, last = kernel.dims[-1] // groups, len(spatial) + 1
    if feature_groups > 1 and _is_depthwise(kernel.dims[0], outputs, windows.window):
        weights = kernel.transposed((*range(1, last), 0, last))
        depthwise.convolve(plan, result, conv.order, x, weights, windows)
    elif batch_groups > 1 and _is_depthwise(x.dims[0] // groups, outputs, counts):
        # That is a kernel's gradient: the windows of the forward pass, and its batch as channels.
        forward = windows._replace(
            window=counts, strides=windows.window_dilation, window_dilation=windows.strides
        )
        images, order = x.transposed((last, *range(1, last), 0)), (*places, rows, columns)
        depthwise.kernel_gradient(plan, result, order, images, kernel, forward, x.dims[0] // groups)
    else:
        _as_product(plan, result, conv, feature_groups, batch_groups)


def _as_product(
    plan: Plan, result: Result, conv: _Convolution, feature_groups: int, batch_groups: int
) -> None:
    x, kernel, order, windows = conv
    counts, groups = windows.output_dims(x.dims[1:-1]), feature_groups * batch_groups
    last = len(counts) + 1
    # In a kernel's gradient, what is summed is the images and their pixels.
    is_gradient = math.prod(windows.window) > math.prod(counts) and (
        x.dims[-1] == 1 or abs(x.stride(0)) < abs(x.stride(-1))
    )
    swap = (last, *range(1, last), 0) if is_gradient else range(last + 1)
    x = _with_padding(plan, x.transposed(swap), windows).transposed(swap)

    strides, batch, channels = [x.stride(i) for i in range(last + 1)], x.dims[0], x.dims[-1]
    images = (batch // batch_groups, strides[0])
    inputs = (channels // feature_groups, strides[-1])
    between = images if batch_groups > 1 else inputs
    places, taps = (
        [
            (size, step * stride)
            for size, step, stride in zip(sizes, steps, strides[1:-1], strict=True)
        ]
        for sizes, steps in ((counts, windows.strides), (windows.window, windows.window_dilation))
    )
    # The sum goes through the kernel in the order that it has in memory, if that is OIHW.
    is_oihw = kernel.reshaped((math.prod(kernel.dims[:-1]), kernel.dims[-1])).is_dense(0)
    inputs_first = is_gradient or is_oihw
    rows = [*places, images] if is_gradient else [images, *places]
    depth = [inputs, *taps] if inputs_first else [*taps, inputs]
    a = x._replace(axes=(merged([(groups, between[0] * between[1])]), merged(rows), merged(depth)))

    kernel = kernel if inputs_first else kernel.transposed((*range(1, last), 0, last))
    order = (*order[1:-1], order[0], order[-1]) if is_gradient else order
    b = _split_last(plan, kernel, groups).transposed((1, 0, 2))
    multiply(plan, a, b, functools.partial(_output, plan, result, order, groups))


def _with_padding(plan: Plan, x: View, windows: Windows) -> View:
    sizes = x.dims[1:-1]
    if windows.padded_dims(sizes) != sizes:
        return padded(plan, x, windows)
    is_plain = x.is_dense(-1) and all(map(x.is_even, range(len(x.dims))))
    return x if is_plain else stored(plan, x)


def _split_last(plan: Plan, kernel: View, groups: int) -> View:
    """As (depth, groups, outputs of a group)."""
    outputs = kernel.dims[-1]
    if not kernel.is_even(-1):
        kernel = stored(plan, kernel)
    depth = math.prod(kernel.dims[:-1])
    matrix = kernel.reshaped((depth, outputs))
    if not (matrix.is_dense(1) or matrix.is_dense(0)):
        matrix = _with_outputs_last(plan, kernel).reshaped((depth, outputs))
    return matrix.reshaped((depth, groups, outputs // groups))


def _with_outputs_last(plan: Plan, kernel: View) -> View:
    """A copy whose other axes keep their order in memory, so that one transpose makes it."""
    last = len(kernel.dims) - 1
    order = [*sorted(range(last), key=lambda axis: -abs(kernel.stride(axis))), last]
    return stored(plan, kernel.transposed(order)).transposed(map(order.index, range(last + 1)))


def _output(plan: Plan, result: Result, order: Dims, groups: int, dims: Dims) -> Output:
    """The product has its groups first, and the result has them among its channels."""
    columns = result.dims[order[-1]] // groups
    rows = result.var.shape.size // (groups * columns)
    return result.output(plan, (rows, groups, columns), order).arranged((1, 0, 2), dims)


def _windows(window: Dims, how: dict[str, Any]) -> Windows:
    names = "strides", "padding", "input_dilation", "kernel_dilation"
    return Windows(window, *(how[name] for name in names))


def _is_depthwise(inputs: int, outputs: int, window: Dims) -> bool:
    return (
        depthwise.is_narrow(inputs, outputs)
        and len(window) <= 2
        and max(window) * inputs <= MOST_TAPS
    )


def _accepts(x: ca.Shape, kernel: ca.Shape, **how: Any) -> bool:
    x_axes, kernel_axes, _ = conv_axes(how["layout"], x.rank)
    windows = _windows(tuple(kernel[axis] for axis in kernel_axes[2:]), how)
    sizes = [x[axis] for axis in x_axes[2:]]
    padded_size = x.size // math.prod(sizes) * math.prod(windows.padded_dims(tuple(sizes)))
    return (
        x.dtype == dtypes.float32
        and (
            kernel[kernel_axes[0]] >= _FEWEST_OUTPUTS
            or how["feature_groups"] * how["batch_groups"] > 1
        )
        and x.rank > 2
        and is_modest(windows, sizes)
        and padded_size < 2**31
    )


TUNED = {"conv_general": Tuned(conv_general, _accepts)}
