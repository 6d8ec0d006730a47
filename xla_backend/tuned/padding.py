"""Copies images into memory that has their padding and holes, so that no window needs a test."""

import math
from collections.abc import Callable, Sequence

from compute_api.ops.geometry import Windows, dilated
from xla_backend.native.cursor import Cursor
from xla_backend.native.formulas import arranged
from xla_backend.native.kernel import Kernel
from xla_backend.native.memory import Memory
from xla_backend.native.values import BOOL, FLOAT, Index, Value
from xla_backend.native.views import View
from xla_backend.tuned.plan import Plan, cut
from xla_backend.tuned.transposing import transpose

_MOST_GROWTH = 16


def is_modest(windows: Windows, sizes: Sequence[int]) -> bool:
    """Whether a padded copy is worth making of an image of `sizes`."""
    used = (
        math.prod(sizes) + math.prod(windows.output_dims(tuple(sizes))) + math.prod(windows.window)
    )
    return math.prod(windows.padded_dims(tuple(sizes))) <= _MOST_GROWTH * used


def padded(plan: Plan, x: View, windows: Windows) -> View:
    """`x`, as (batch, *spatial, channels), with zeros for padding and holes."""
    batch, *sizes, channels = x.dims
    target = plan.temporary(x.dtype, (batch, *windows.padded_dims(tuple(sizes)), channels))
    *outer, width, _ = target.dims
    low, spacing = windows.padding[-1][0], windows.base_dilation[-1]
    rows = cut(math.prod(outer), plan.task_count(math.prod(target.dims) / 2))
    with plan.kernel("pad", target) as code:
        zero = code.vector(0, FLOAT)
        for (block,) in code.tasks(rows.number):
            for row in code.loop(*rows.span(block)):
                position, inside = [row // math.prod(outer[1:])], code.constant(1, BOOL)
                for axis, size in enumerate(sizes[:-1]):
                    place = row // math.prod(outer[axis + 2 :]) % outer[axis + 1]
                    source, is_there = origin(code, place, size, windows, axis)
                    position, inside = [*position, source], inside & is_there
                line = code.memory(target).at(row * (width * channels))
                fill_margins(line, zero, inside, channels, width, sizes[-1], low, spacing)
                with code.when(inside):
                    _copy_row(code, x, position, line.at(low * channels), spacing)
    return target


def origin(
    code: Kernel, place: Index, size: int, windows: Windows, axis: int
) -> tuple[Value, Value]:
    """Which element lies at a `place` of a padded axis, and whether any does."""
    shifted, spacing = code.index(place) - windows.padding[axis][0], windows.base_dilation[axis]
    inside = shifted.compare("ult", "", dilated(size, spacing))
    return shifted // spacing, inside & (shifted % spacing).equals(0)


def fill_margins(
    line: Memory,
    fill: Value,
    inside: Value,
    cell: int,
    width: int,
    size: int,
    low: int,
    spacing: int,
) -> None:
    """Fills all of a row of `width` cells that its `size` elements will not, if it has any."""
    code, end = fill.code, low + size

    def fill_cells(start: int, stop: int) -> None:
        for place, mask in code.vectors((stop - start) * cell):
            line.at(start * cell).store(place, fill, mask)

    if spacing > 1:
        return fill_cells(0, width)
    with code.when(~inside):
        fill_cells(low, end)
    fill_cells(0, low)
    return fill_cells(end, width)


def copy_line(
    code: Kernel,
    x: View,
    position: Sequence[Index],
    line: Memory,
    change: Callable[[Value], Value] = lambda value: value,
) -> None:
    """Copies the last axis of `x` at `position`."""
    for place, mask in code.vectors(x.dims[-1]):
        line.store(
            place, change(Cursor(code, (*position, place), mask, streams=True).read(x)), mask
        )


def _copy_row(code: Kernel, x: View, position: Sequence[Index], line: Memory, spacing: int) -> None:
    *outer, size, channels = x.dims
    flat = arranged(x, None, (*outer, size * channels))
    if spacing == 1 and flat.is_dense(-1):
        copy_line(code, flat, position, line)
    elif x.is_dense(-2) and x.is_even(-1):
        source = code.address(x, *position, 0, 0)
        transpose(source, x.stride(-1), channels, size, line, spacing * channels)
    else:
        for place in code.loop(0, size):
            copy_line(code, x, (*position, place), line.at(place * spacing * channels))
