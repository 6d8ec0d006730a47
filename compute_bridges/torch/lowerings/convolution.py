"""Convolutions and their gradients. A transposed one is the input's gradient of a plain one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.geometry import dilated
from compute_bridges.torch.lowerings.table import Call, for_each_axis, lowers

Ints = Sequence[int]


@dataclass(frozen=True)
class _Convolution:
    """`y = conv(x, kernel)`. Each method gives one of the three from the other two."""

    f: ca.Function
    strides: Ints
    padding: Ints
    dilation: Ints
    groups: int

    def y(self, x: ca.Value, kernel: ca.Value) -> ca.Value:
        return self._slide(
            ("NC", "OI", "NC"),
            x,
            kernel,
            strides=self.strides,
            padding=[(amount, amount) for amount in self.padding],
            kernel_dilation=self.dilation,
            feature_groups=self.groups,
        )

    def x(self, y: ca.Value, kernel: ca.Value, dims: Ints) -> ca.Value:
        f, (outputs, inputs, *window) = self.f, kernel.dims
        kernel = f.reshape(kernel, dims=(self.groups, outputs // self.groups, inputs, *window))
        kernel = f.collapse(f.swap_axes(kernel, axes=(1, 2)), axes=(0, 1))
        axes = zip(dims[2:], y.dims[2:], window, *self._steps, strict=True)
        return self._slide(
            ("NC", "OI", "NC"),
            y,
            f.reverse(kernel, axes=range(2, kernel.rank)),
            padding=[
                (dilated(taps, dilation) - 1 - amount, size + amount - dilated(count, stride))
                for size, count, taps, stride, amount, dilation in axes
            ],
            input_dilation=self.strides,
            kernel_dilation=self.dilation,
            feature_groups=self.groups,
        )

    def kernel(self, x: ca.Value, y: ca.Value, dims: Ints) -> ca.Value:
        axes = zip(x.dims[2:], y.dims[2:], dims[2:], *self._steps, strict=True)
        return self._slide(
            ("CN", "IO", "CN"),
            x,
            y,
            strides=self.dilation,
            padding=[
                (amount, (taps - 1) * dilation + dilated(count, stride) - size - amount)
                for size, count, taps, stride, amount, dilation in axes
            ],
            kernel_dilation=self.strides,
            batch_groups=self.groups,
        )

    @property
    def _steps(self) -> tuple[Ints, Ints, Ints]:
        return self.strides, self.padding, self.dilation

    def _slide(self, roles: Sequence[str], x: ca.Value, kernel: ca.Value, **how: Any) -> ca.Value:
        layout = [letters + "DHW"[5 - x.rank :] for letters in roles]
        wide = dtypes.accumulator(x.dtype)
        return self.f.conv_general(x, kernel, layout=layout, result_dtype=wide, **how)


def _convolution_of(call: Call, x: ca.Value, groups: int, *steps: Ints) -> _Convolution:
    strides, padding, dilation = (for_each_axis(numbers, x.rank - 2) for numbers in steps)
    return _Convolution(call.f, strides, padding, dilation, groups)


@lowers("convolution _convolution")
def _convolution(
    call: Call,
    x: ca.Value,
    kernel: ca.Value,
    bias: ca.Value | None,
    strides: Ints,
    padding: Ints,
    dilation: Ints,
    transposed: bool,
    output_padding: Ints,
    groups: int,
    *for_cudnn: bool,
) -> ca.Value:
    conv = _convolution_of(call, x, groups, strides, padding, dilation)
    y = conv.x(x, kernel, call.out.dims) if transposed else conv.y(x, kernel)
    return y if bias is None else call.f.add(y, call.wide(bias), broadcast_axes=[1])


@lowers("convolution_backward")
def _convolution_backward(
    call: Call,
    grad: ca.Value,
    x: ca.Value,
    kernel: ca.Value,
    bias_sizes: Ints | None,
    strides: Ints,
    padding: Ints,
    dilation: Ints,
    transposed: bool,
    output_padding: Ints,
    groups: int,
    wanted: Sequence[bool],
) -> Any:
    conv = _convolution_of(call, x, groups, strides, padding, dilation)
    if transposed:
        dx, dkernel = conv.y(grad, kernel), conv.kernel(grad, x, kernel.dims)
    else:
        dx, dkernel = conv.x(grad, kernel, x.dims), conv.kernel(x, grad, kernel.dims)
    return dx, dkernel, call.f.reduce_sum(grad, axes=[0, *range(2, grad.rank)])
