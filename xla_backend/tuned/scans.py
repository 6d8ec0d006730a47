"""Running totals."""

import functools

import compute_api as ca
from xla_backend.native.cursor import Cursor
from xla_backend.native.formulas import Array, with_views
from xla_backend.native.values import Value
from xla_backend.native.views import View
from xla_backend.tuned.lines import Line, Lines, Strip, dims_around, fills_lanes
from xla_backend.tuned.maps import cycles_of, in_form
from xla_backend.tuned.monoids import MONOIDS, Monoid
from xla_backend.tuned.plan import Plan, Tuned
from xla_backend.tuned.reductions import partial_totals
from xla_backend.tuned.results import Result


def scan(name: str, plan: Plan, result: Result, x: Array, *, axis: int, reverse: bool) -> None:
    monoid, dims = MONOIDS[x.dtype][name], dims_around(x.dims, axis)
    x, output = in_form(plan, x, None, dims), result.output(plan, dims)
    if reverse:
        x, output = with_views(x, _backwards), output.changed(_backwards)
    # A few long lines are cut into parts, at the price of reading them twice.
    lines = Lines(plan, dims, cycles_of(x) + 8, divisible=dims[0] < plan.machine.workers)
    totals = partial_totals(plan, monoid, x, lines) if lines.parts.number > 1 else None
    with plan.kernel("scan", output.target) as code:
        for line in lines.each(code):
            start = functools.partial(_total_before, monoid, totals, line)
            if isinstance(line, Strip):
                running = line.for_each_line(start, monoid.element)
                for at in line.cursors():
                    total = monoid.combine(running(at).load(), monoid.enter(at.read(x)))
                    running(at).store(0, total)
                    at.write(output, monoid.leave(total))
            else:
                carry = code.variable(start(*line.ends()))
                for at in line.cursors():
                    own, before = _within_vector(monoid, monoid.enter(at.read(x))), carry.get()
                    carry.set(monoid.combine(before, own.shuffle([own.lanes - 1] * own.lanes)))
                    at.write(output, monoid.leave(monoid.combine(before, own)))


def _total_before(monoid: Monoid, totals: View | None, line: Line, at: Cursor) -> Value:
    code = line.code
    total = code.variable(code.vector(monoid.identity, monoid.element))
    if totals:
        for part in code.loop(0, line.part):
            position = line.index, part, at.position[2]
            earlier = Cursor(code, position, at.mask, single=line.lines.are_rows).read(totals)
            total.set(monoid.combine(total.get(), monoid.enter(earlier)))
    return total.get()


def _within_vector(monoid: Monoid, x: Value) -> Value:
    for step in range(x.lanes.bit_length() - 1):
        picks = range(x.lanes - (1 << step), 2 * x.lanes - (1 << step))
        x = monoid.combine(x.like(monoid.identity).shuffle(picks, x), x)
    return x


def _backwards(view: View) -> View:
    return view.reversed([1])


def _accepts(name: str, x: ca.Shape, *, axis: int, reverse: bool) -> bool:
    return name in MONOIDS.get(x.dtype, {}) and fills_lanes(x, axis)


TUNED = {
    f"cum{name}": Tuned(functools.partial(scan, name), functools.partial(_accepts, name), True)
    for name in ("sum", "prod", "max", "min")
}
