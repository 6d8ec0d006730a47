"""Convolution."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api.checks import as_choice, as_int, as_tuple
from compute_api.dtypes import NUMBER, DTypeLike
from compute_api.errors import ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import OpFamily
from compute_api.ops.geometry import (
    Padding,
    Steps,
    Windows,
    as_steps,
    layout_axes,
    place_windows,
    spatial_letters,
)
from compute_api.ops.linear import PRECISIONS, product_dtype
from compute_api.registry import primitive
from compute_api.shapes import Dims, Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class ConvolutionOps(OpFamily):
    """Convolution. Integers wrap; 16-bit floats add up in `float32`."""

    @primitive(NUMBER, core=True)
    def conv_general(
        self,
        x: Operand,
        kernel: Operand,
        *,
        layout: Sequence[str] = ("NHWC", "HWIO", "NHWC"),
        strides: Steps = None,
        padding: Padding = None,
        input_dilation: Steps = None,
        kernel_dilation: Steps = None,
        feature_groups: int = 1,
        batch_groups: int = 1,
        precision: str = "highest",
        result_dtype: DTypeLike | None = None,
    ) -> Value:
        """Slides `kernel`, which is not flipped, over `x`, and sums the products in each window.

        `layout` names the axes of `x`, `kernel` and the result: N is the batch, C the channels, I
        and O the kernel's input and output channels, and any other letter is a spatial axis.
        `strides`, `padding` and the dilations list the spatial axes in the order that the kernel's
        layout has them. `padding` is `(low, high)` pairs, which may be negative, "same" or "valid".

        `x` is dilated and then padded with zeros, and these count as elements: against an infinite
        weight they give NaN. The gaps of a dilated kernel read nothing.

        `feature_groups` splits the channels of `x`, or else `batch_groups` splits its batch, into
        equal runs. Each meets only its own run of the output channels. `precision` and
        `result_dtype` are as in `dot_general`.

        A backend sees pairs for `padding`, never a negative number, and no empty array.

        >>> x, kernel = [[[1, 2, 3, 4]]], [[[1, 10]]]
        >>> ca.evaluate(f.conv_general(x, kernel, layout=("NCW", "OIW", "NCW"), padding="same"))
        array([[[21, 32, 43,  4]]], dtype=int32)
        """
        x, kernel = self._matching(x, kernel)
        x = self._typed("x", x, NUMBER)
        dtype = product_dtype(x.dtype, result_dtype)
        precision = as_choice("precision", precision, PRECISIONS)
        layout = as_tuple("layout", layout, length=3)
        if x.rank != kernel.rank or x.rank < 2:
            raise ShapeError(
                f"the input has rank {x.rank} and the kernel {kernel.rank}; "
                "expected one rank of 2 or more"
            )
        x_axes, kernel_axes, result_axes = conv_axes(layout, x.rank)
        batch, channels, *sizes = (x.dims[axis] for axis in x_axes)
        outputs, inputs, *window = (kernel.dims[axis] for axis in kernel_axes)
        feature_groups = as_int("feature_groups", feature_groups, least=1)
        batch_groups = as_int("batch_groups", batch_groups, least=1)
        if feature_groups > 1 and batch_groups > 1:
            raise ShapeError(
                f"got {feature_groups} feature groups and {batch_groups} batch groups; "
                "expected one kind at most"
            )
        if misfit := _misfit(batch, channels, inputs, outputs, feature_groups, batch_groups):
            raise ShapeError(f"{misfit}\n  with x as {layout[0]} and the kernel as {layout[1]}")
        if 0 in window:
            raise ShapeError(f"the kernel has spatial sizes {window}; expected at least 1")
        windows = place_windows(
            tuple(sizes),
            tuple(window),
            strides,
            padding,
            as_steps("input_dilation", input_dilation, len(sizes)),
            as_steps("kernel_dilation", kernel_dilation, len(sizes)),
        )
        dims = (batch // batch_groups, outputs, *windows.output_dims(tuple(sizes)))
        shape = Shape(dtype, [dims[result_axes.index(axis)] for axis in range(x.rank)])
        if self._shapes_only or not (shape.size and channels):
            return self._function.full(0, shape=shape)
        x, windows = _simplified(self._function, x, x_axes[2:], windows)
        return self._emit(
            "conv_general",
            shape,
            x,
            kernel,
            layout=tuple(letters.upper() for letters in layout),
            strides=windows.strides,
            padding=windows.padding,
            input_dilation=windows.base_dilation,
            kernel_dilation=windows.window_dilation,
            feature_groups=feature_groups,
            batch_groups=batch_groups,
            precision=precision,
            result_dtype=dtype,
        )


def conv_axes(layout: Sequence[str], rank: int) -> tuple[Dims, Dims, Dims]:
    """The axes of the input, kernel and result: N and C, or O and I, and then the spatial ones."""
    kernel = layout_axes("the kernel's layout", layout[1], rank, "OI")
    spatial = spatial_letters(layout[1], "OI")
    x = layout_axes("the input's layout", layout[0], rank, "NC", spatial)
    return x, kernel, layout_axes("the result's layout", layout[2], rank, "NC", spatial)


def _misfit(
    batch: int, channels: int, inputs: int, outputs: int, feature_groups: int, batch_groups: int
) -> str | None:
    """What keeps the input and the kernel from splitting into matching groups, if anything."""
    groups, expected = feature_groups * batch_groups, inputs * feature_groups
    if differ(channels, expected):
        split = f" ({inputs} per group x {groups} groups)" * (feature_groups > 1)
        return f"the input has {channels} channels, but the kernel expects {expected}{split}"
    if differ(batch % batch_groups, 0):
        return f"the input has a batch of {batch}, but {groups} groups need a multiple of {groups}"
    if differ(outputs % groups, 0):
        return f"the kernel has {outputs} outputs, but {groups} groups need a multiple of {groups}"
    return None


def _simplified(f: Function, x: Value, axes: Dims, windows: Windows) -> tuple[Value, Windows]:
    """The same windows with no negative padding, no empty input and no step that is never taken."""
    triples = [(0, 0, 0)] * x.rank
    padding, dilation = list(windows.padding), list(windows.base_dilation)
    padded = windows.padded_dims(tuple(x.dims[axis] for axis in axes))
    for i, axis in enumerate(axes):
        if x.dims[axis] < 2:
            dilation[i] = 1
        if min(padding[i]) < 0 or not x.dims[axis]:
            triples[axis] = (*padding[i], dilation[i] - 1)
            padding[i], dilation[i] = (0, 0), 1
    if any(map(any, triples)):
        x = f.pad(x, 0, padding=triples)
    gaps = zip(windows.window, windows.window_dilation, strict=True)
    return x, windows._replace(
        strides=tuple(map(min, windows.strides, padded)),
        padding=tuple(padding),
        base_dilation=tuple(dilation),
        window_dilation=tuple(gap if size > 1 else 1 for size, gap in gaps),
    )
