"""Splits a convolution with a dilated input into one for each phase of its result.

Such a convolution is the gradient of a strided one, or a transposed one. With a dilation of 2,
every other tap meets a hole: the even results need one half of the kernel, and the odd the other.
"""

import math

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.convolution import conv_axes
from compute_api.program import Attributes, Node, Program
from compute_api.shapes import Dims
from xla_backend.passes.channels_last import is_kernel_gradient
from xla_backend.passes.editing import Editor, Replacement, edit, holds

# Each phase is a call of its own, and interleaving copies the result. The products must repay both.
_MOST_PHASES = 9
_LEAST_PRODUCTS = 2**22
_LEAST_INPUT_CHANNELS = 8


def split_into_phases(program: Program) -> Program:
    """`program`, without the products of holes in its large dense convolutions."""
    return edit(program, _split, {"conv_general"}) if holds(program, {"conv_general"}) else program


def _split(f: Editor, conv: Node) -> Replacement:
    return _Phases(f, conv).interleaved(()) if _is_worth_splitting(conv) else None


def _is_worth_splitting(conv: Node) -> bool:
    attributes, kernel = conv.attributes, conv.operands[1].shape
    if kernel.dtype not in dtypes.FLOAT or is_kernel_gradient(conv):
        return False
    if not 1 < math.prod(attributes["input_dilation"]) <= _MOST_PHASES:
        return False
    outputs, inputs = (kernel.dims[attributes["layout"][1].index(letter)] for letter in "OI")
    return (
        {*attributes["strides"], *attributes["kernel_dilation"]} == {1}
        and inputs >= _LEAST_INPUT_CHANNELS
        and conv.results[0].shape.size * kernel.size // outputs >= _LEAST_PRODUCTS
    )


class _Phases:
    """A phase has a remainder for each spatial axis: that of a result's position by the step."""

    def __init__(self, f: Editor, conv: Node) -> None:
        self.f, self.attributes, self.shape = f, conv.attributes, conv.results[0].shape
        self.x, self.kernel = map(f.value, conv.operands)
        self.steps: Dims = conv.attributes["input_dilation"]
        axes = conv_axes(conv.attributes["layout"], self.x.rank)
        self.x_axes, self.kernel_axes, self.result_axes = (each[2:] for each in axes)
        self.channel_axis = axes[2][1]
        # A hole counts as a zero, so it gives NaN against a weight that is not finite.
        by_tap = f.transpose(self.kernel, axes=axes[1])
        self.against_holes = f.reduce_sum(by_tap * 0, axes=1)

    def interleaved(self, phase: Dims) -> ca.Value:
        """The results whose phase starts with `phase`."""
        f, level = self.f, len(phase)
        if level == len(self.steps):
            return self._one(phase)
        parts = [self.interleaved((*phase, i)) for i in range(self.steps[level])]
        axis, dims = self.result_axes[level], parts[0].dims
        joined = f.concatenate(*[f.expand_dims(x, axes=axis + 1) for x in parts], axis=axis + 1)
        joined = f.reshape(joined, dims=(*dims[:axis], -1, *dims[axis + 1 :]))
        return f.slice_in_dim(joined, stop=self.shape.dims[axis], axis=axis)

    def _one(self, phase: Dims) -> ca.Value:
        f, kernel, dims = self.f, self.kernel, list(self.shape.dims)
        taps, padding = [slice(None)] * kernel.rank, []
        for i, (remainder, step) in enumerate(zip(phase, self.steps, strict=True)):
            low = self.attributes["padding"][i][0]
            first = (low - remainder) % step  # The first tap that meets no hole.
            taps[self.kernel_axes[i]] = slice(first, None, step)
            count = len(range(first, kernel.dims[self.kernel_axes[i]], step))
            # All phases are as long as the first, and what is too much is cut off in the end.
            length = dims[self.result_axes[i]] = -(-dims[self.result_axes[i]] // step)
            before = (low - remainder - first) // step
            padding.append((before, length + count - 1 - self.x.dims[self.x_axes[i]] - before))

        skipped = np.ones(self.against_holes.dims[1:], bool)
        skipped[tuple(taps[axis] for axis in self.kernel_axes)] = False
        holes = f.reduce_sum(
            f.where(skipped, self.against_holes, 0), axes=range(1, kernel.rank - 1)
        )
        holes = f.convert(holes, dtype=self.shape.dtype)
        holes = f.broadcast_in_dim(holes, dims=dims, axes=[self.channel_axis])
        if skipped.all():
            return holes
        attributes: Attributes = {**self.attributes, "padding": padding, "input_dilation": None}
        return f.conv_general(self.x, kernel[tuple(taps)], **attributes) + holes
