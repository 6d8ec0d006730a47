"""Softmax. The elementwise activations are in `native/functions.py`."""

import functools
import math

import compute_api as ca
from compute_api import dtypes
from xla_backend.native import functions
from xla_backend.native.cursor import Cursor, Output
from xla_backend.native.formulas import Array
from xla_backend.native.values import FLOAT, Value
from xla_backend.tuned.lines import Line, Lines, dims_around, fills_lanes, prefetch_next_row
from xla_backend.tuned.maps import cycles_of, in_form
from xla_backend.tuned.monoids import SUM, Monoid
from xla_backend.tuned.plan import Plan, Tuned
from xla_backend.tuned.results import Result

PEAK = Monoid(FLOAT, -math.inf, Value.max)
"""It may lose a NaN, which reaches the whole line through the sum anyway."""


def softmax(is_log: bool, plan: Plan, result: Result, x: Array, *, axis: int) -> None:
    x = in_form(plan, x, None, dims_around(x.dims, axis))
    lines, output = Lines(plan, x.dims, cycles_of(x) + 16), result.output(plan, x.dims)
    with plan.kernel("softmax", output.target) as code:
        for line in lines.each(code):
            _softmax_of(line, x, output, is_log)


def _softmax_of(line: Line, x: Array, output: Output, is_log: bool) -> None:
    peak = line.fold(PEAK, lambda at: line.keep(at, at.read(x)))

    def weight(at: Cursor) -> Value:
        prefetch_next_row(at, x, output.target)
        below = line.kept(at) - peak(at)
        line.keep(at, below if is_log else functions.exp_up_to_one(below))
        return functions.exp_up_to_one(below)

    total = line.fold(SUM, weight)
    last = line.once(lambda at: functions.log(total(at)) if is_log else 1.0 / total(at))
    for at in line.cursors():
        at.write(output, line.kept(at) - last(at) if is_log else line.kept(at) * last(at))


def _accepts(x: ca.Shape, *, axis: int) -> bool:
    return x.dtype == dtypes.float32 and fills_lanes(x, axis)


TUNED = {
    "log_softmax": Tuned(functools.partial(softmax, True), _accepts, True),
    "softmax": Tuned(functools.partial(softmax, False), _accepts, True),
}
