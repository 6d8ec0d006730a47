"""Convolutions whose groups are narrower than a vector, and the gradients of their kernels.

A vector holds several whole groups, and a shuffle hands each lane one of its group's inputs.
"""

import functools

from compute_api import dtypes
from compute_api.ops.geometry import Windows
from compute_api.shapes import Dims
from xla_backend.native.values import FLOAT, Value
from xla_backend.native.views import View
from xla_backend.tuned.bands import Bands, as_image
from xla_backend.tuned.lines import dims_around
from xla_backend.tuned.maps import dense
from xla_backend.tuned.monoids import SUM
from xla_backend.tuned.plan import Plan
from xla_backend.tuned.planes import Band, Plane, each_band
from xla_backend.tuned.reductions import reduce_lines
from xla_backend.tuned.results import Result
from xla_backend.tuned.sliding import Taps, slide

_SUM = SUM._replace(identity=0.0)  # That is the padding.


def is_narrow(inputs: int, outputs: int) -> bool:
    """Whether groups with so many channels are convolved here."""
    return inputs == 1 or (inputs == outputs and inputs in (2, 4, 8))


def convolve(
    plan: Plan, result: Result, order: Dims, x: View, kernel: View, windows: Windows
) -> None:
    """`x` and the result in `order` have their channels last. `kernel` is (*spatial, in, out)."""
    *_, group, outputs = kernel.dims
    x, windows = as_image(_for_each_output(x, outputs), windows)
    bands = Bands(plan, x, windows, may_be_planar=group == 1)
    kernel = kernel.reshaped((*windows.window, group, outputs))
    kernel = kernel if bands.is_planar else dense(plan, kernel)

    def step(plane: Plane, totals: list[Value], taps: Taps) -> list[Value]:
        for member in range(group):
            for tap, cells in taps:
                weight = plane.cursor(*tap, member).read(kernel)
                pairs = zip(cells, totals, strict=True)
                totals = [_member(cell, member, group).fma(weight, total) for cell, total in pairs]
        return totals

    slide(plan, bands, result, order, _SUM, step)


def kernel_gradient(
    plan: Plan, result: Result, order: Dims, x: View, grad: View, windows: Windows, group: int
) -> None:
    """`windows` are those of the forward pass. The result in `order` is (*spatial, in, out)."""
    outputs = grad.dims[-1]
    grad, _ = as_image(dense(plan, grad), windows)
    x, windows = as_image(_for_each_output(x, outputs), windows)
    bands = Bands(plan, x, windows, grad.dims[1:3])
    dims = x.dims[0], bands.rows.number, *windows.window, group, outputs
    parts = plan.temporary(dtypes.float32, dims)
    with plan.kernel("kernel_gradient", parts) as code:
        for band in each_band(code, bands, _SUM):
            for plane in band.planes():
                _sum_over_band(band, plane, grad, parts)
    lines = parts.reshaped((dims[0] * dims[1], dims[2] * dims[3] * group, outputs))
    lines = lines.transposed((1, 0, 2))
    output = functools.partial(result.output, plan, order=order)
    reduce_lines(plan, SUM, lines.reshaped(dims_around(lines.dims, 1)), output)


def _sum_over_band(band: Band, plane: Plane, grad: View, parts: View) -> None:
    code, (height, width, group) = band.code, parts.dims[2:5]
    # As many rows of taps at a time as there are registers for.
    together = height if height * width * group <= code.machine.registers - 4 else 1
    for first in code.loop(0, height, together):
        taps = [(i, j) for i in range(together) for j in range(width)]
        totals = {tap: [code.variable(code.vector(0, FLOAT)) for _ in range(group)] for tap in taps}
        for row in code.loop(*band.rows):
            for column in code.loop(0, grad.dims[2]):
                factor = plane.cursor(band.image, row, column).read(grad)
                for (i, j), members in totals.items():
                    cell = plane.memory.load(band.offset(row, column, (first + i, j)))
                    for member, total in enumerate(members):
                        total.set(_member(cell, member, group).fma(factor, total.get()))
        for (i, j), members in totals.items():
            for member, total in enumerate(members):
                plane.cursor(band.image, band.number, first + i, j, member).store(
                    parts, total.get()
                )


def _member(x: Value, member: int, group: int) -> Value:
    return x if group == 1 else x.shuffle(lane - lane % group + member for lane in range(x.lanes))


def _for_each_output(x: View, outputs: int) -> View:
    """Repeats the channels, if each has several outputs."""
    repeats = x.broadcast((*x.dims, outputs // x.dims[-1]), range(len(x.dims)))
    return repeats.reshaped((*x.dims[:-1], outputs))
