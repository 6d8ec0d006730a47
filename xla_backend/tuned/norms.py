"""Norms along one axis. The batch norms take their default bodies, whose sums are tuned."""

import compute_api as ca
from compute_api import dtypes
from xla_backend.native.cursor import Cursor, Output
from xla_backend.native.formulas import Array, with_views
from xla_backend.native.values import Value
from xla_backend.tuned.lines import Line, Lines, dims_around, fills_lanes, prefetch_next_row
from xla_backend.tuned.maps import cycles_of, in_form
from xla_backend.tuned.monoids import SUM
from xla_backend.tuned.plan import Plan, Tuned
from xla_backend.tuned.results import Result


def norm(plan: Plan, result: Result, x: Array, *affine: Array, axis: int, epsilon: float) -> None:
    """A layer norm has a scale and an offset. An RMS norm has only a scale."""
    dims = dims_around(x.dims, axis)
    x, output = in_form(plan, x, None, dims), result.output(plan, dims)
    spread = [with_views(vector, lambda view: view.broadcast(dims, [1])) for vector in affine]
    with plan.kernel("norm", output.target) as code:
        for line in Lines(plan, dims, cycles_of(x) + 12).each(code):
            _norm_of(line, x, spread, output, epsilon)


def _norm_of(line: Line, x: Array, affine: list[Array], output: Output, epsilon: float) -> None:
    scale, *offsets = affine
    count = float(x.dims[1])
    if offsets:
        total = line.fold(SUM, lambda at: line.keep(at, at.read(x)))
        rough = line.once(lambda at: total(at) / count)
        # The rounding of a large mean would be all that is left of equal elements.
        left = line.fold(SUM, lambda at: line.keep(at, line.kept(at) - rough(at)))
        correction = line.once(lambda at: left(at) / count)

    def square(at: Cursor) -> Value:
        prefetch_next_row(at, x, output.target)
        centred = line.keep(at, line.kept(at) - correction(at) if offsets else at.read(x))
        return centred * centred

    squares = line.fold(SUM, square)
    inverse = line.once(lambda at: 1.0 / (squares(at) / count + epsilon).intrinsic("sqrt"))
    for at in line.cursors():
        standard, gain = line.kept(at) * inverse(at), at.read(scale)
        at.write(output, standard.fma(gain, at.read(offsets[0])) if offsets else standard * gain)


def _accepts(x: ca.Shape, *affine: ca.Shape, axis: int, epsilon: float) -> bool:
    return x.dtype == dtypes.float32 and fills_lanes(x, axis)


TUNED = dict.fromkeys(["layer_norm", "rms_norm"], Tuned(norm, _accepts, True))
