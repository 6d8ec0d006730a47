"""Sorts. Elements become integer keys, which NumPy's vectorised quicksort puts in order."""

from collections.abc import Iterator
from typing import NamedTuple

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType
from compute_api.shapes import Dims
from xla_backend.native.cursor import Cursor
from xla_backend.native.formulas import Array
from xla_backend.native.kernel import Kernel
from xla_backend.native.linking import QUICKSORT
from xla_backend.native.memory import Memory
from xla_backend.native.values import FLOAT, INT, LONG, Index, Value
from xla_backend.tuned.lines import Lines, Term
from xla_backend.tuned.maps import cycles_of, in_form
from xla_backend.tuned.monoids import LEAST, MOST, flip_negatives, with_position
from xla_backend.tuned.plan import Plan, Tuned, cut
from xla_backend.tuned.results import Result

_SORT_CYCLES = 12  # For each element.
_SHORTEST_SHARE, _MOST_SHARES, _SAMPLES = 8192, 8, 1024
_FEWEST_CANDIDATES = 256


def sort(plan: Plan, result: Result, x: Array, *, axis: int, descending: bool) -> None:
    x, order = _as_rows(plan, x, axis)
    output = result.output(plan, x.dims, order)
    with plan.kernel("sort", output.target) as code:
        for run in _sorted_runs(
            plan, code, x, INT, lambda at: _key(at.read(x), x.dtype, descending)
        ):
            if x.dtype == dtypes.float32:
                _restore_nans(code, run, x, descending)
            for at, keys in run.vectors(code):
                at.write(output, _element(keys, x.dtype, descending))


def argsort(plan: Plan, result: Result, x: Array, *, axis: int, descending: bool) -> None:
    x, order = _as_rows(plan, x, axis)
    output = result.output(plan, x.dims, order)

    def pair(at: Cursor) -> Value:
        return with_position(
            _key(at.read(x), x.dtype, descending), at.code.positions(at.position[1])
        )

    with plan.kernel("argsort", output.target) as code:
        for run in _sorted_runs(plan, code, x, LONG, pair):
            for at, pairs in run.vectors(code):
                at.write(output, pairs.to(INT))


class _Run(NamedTuple):
    """The keys from `start` to `stop` of one sorted row, at those same places in `keys`."""

    row: Index
    keys: Memory
    start: Value
    stop: Value

    def vectors(self, code: Kernel) -> Iterator[tuple[Cursor, Value]]:
        for place in code.loop(self.start & -code.lanes, self.stop, code.lanes):
            mask = code.first_lanes(self.stop - place) & ~code.first_lanes(self.start - place)
            yield Cursor(code, (self.row, place), mask), self.keys.load(place)


def _sorted_runs(plan: Plan, code: Kernel, x: Array, element: str, key: Term) -> Iterator[_Run]:
    """A few long rows are shared out by value: each task picks out its own range of the keys."""
    (count, length), lanes = x.dims, code.lanes
    shares = min(plan.machine.workers // count, _MOST_SHARES, length // _SHORTEST_SHARE) or 1
    rows = cut(count, plan.task_count(count * length * _SORT_CYCLES))
    keys = code.scratch(length + 3 * lanes, element).at(lanes)
    for block, share in code.tasks(rows.number, shares):
        for row in code.loop(*rows.span(block)):
            if shares == 1:
                for place, mask in code.vectors(length):
                    keys.store(place, key(Cursor(code, (row, place), mask)))
                start, size = code.index(0), code.index(length)
            else:
                start, size = _pick_share(code, keys, key, (row, length), code.index(share), shares)
            _sort(keys, size)
            yield _Run(row, keys.at(-start), start, start + size)


def _pick_share(
    code: Kernel, keys: Memory, key: Term, line: tuple[Index, int], share: Value, shares: int
) -> tuple[Value, Value]:
    """Gives how many keys belong to earlier shares, and how many it has put in `keys`."""
    row, length = line
    for i in code.loop(0, _SAMPLES):
        keys.store(i, key(Cursor(code, (row, i * (length // _SAMPLES)), single=True)).lane(0))
    _sort(keys, _SAMPLES)
    low, high = (keys.scalar((share + side) * (_SAMPLES // shares)) for side in (0, 1))
    earlier, size = code.variable(0), code.variable(0)
    for place, mask in code.vectors(length):
        found = key(Cursor(code, (row, place), mask))
        is_before, is_after = (found < low) & (share > 0), (found >= high) & (share < shares - 1)
        is_own = ~(is_before | is_after)
        is_before, is_own = (x if mask is None else x & mask for x in (is_before, is_own))
        keys.store(size.get(), found.compressed(is_own))
        for total, lanes in ((earlier, is_before), (size, is_own)):
            total.set(total.get() + lanes.as_bits().intrinsic("ctpop"))
    return earlier.get(), size.get()


def _restore_nans(code: Kernel, run: _Run, x: Array, descending: bool) -> None:
    """All NaNs had one key, at one end of a run. They keep their bits, and their order."""
    end, step = (run.start, 1) if descending else (run.stop - 1, -1)
    has_nans = (run.start < run.stop) & run.keys.scalar(end).equals(~MOST if descending else MOST)
    with code.when(has_nans):
        place = code.variable(end)
        for i in code.loop(0, x.dims[1]):
            at = Cursor(code, (run.row, i if descending else x.dims[1] - 1 - i), single=True)
            value = at.read(x).lane(0)
            with code.when(value.is_nan()):
                key = flip_negatives(value.bits_as(INT))
                run.keys.store(place.get(), ~key if descending else key)
                place.set(place.get() + step)


def top_k(plan: Plan, values: Result, indices: Result, x: Array, *, k: int, axis: int) -> None:
    """Gathers the elements that beat the k-th best so far, and sorts those when there are many."""
    x, order = _as_rows(plan, x, axis)
    outputs = [result.output(plan, (x.dims[0], k), order) for result in (values, indices)]
    most = max(2 * k, _FEWEST_CANDIDATES)
    with plan.kernel("top_k", *[output.target for output in outputs]) as code:
        pairs = code.scratch(most + code.lanes, LONG)
        for line in Lines(plan, x.dims, cycles_of(x) + 8).each(code):
            count, limit = code.variable(0), code.variable(code.constant(MOST, INT))
            for at in line.cursors():
                key = _key(at.read(x), x.dtype, descending=True)
                passes = key <= limit.get() if at.mask is None else (key <= limit.get()) & at.mask
                with code.when(passes.any()):
                    found = with_position(key, code.positions(at.position[1]))
                    pairs.store(count.get(), found.compressed(passes))
                    count.set(count.get() + passes.as_bits().intrinsic("ctpop"))
                    with code.when(count.get() >= most):
                        _sort(pairs, count.get())
                        count.set(k)
                        limit.set((pairs.scalar(k - 1) >> 32).to(INT).max(LEAST + 1) - 1)
            _sort(pairs, count.get())
            for rank in code.loop(0, k):
                place = pairs.scalar(rank).to(INT)
                value = Cursor(code, (line.index, place.to(LONG)), single=True).read(x)
                for output, item in zip(outputs, (value, place.spread(code.lanes)), strict=True):
                    Cursor(code, (line.index, rank), single=True).write(output, item)


def _as_rows(plan: Plan, x: Array, axis: int) -> tuple[Array, Dims]:
    shape = ca.Shape(x.dtype, x.dims)
    order = (*(other for other in range(shape.rank) if other != axis), axis)
    return in_form(plan, x, order, (shape.size // shape[axis], shape[axis])), order


def _key(x: Value, dtype: DType, descending: bool) -> Value:
    if dtype == dtypes.float32:
        x = x.is_nan().select(MOST, flip_negatives(x.bits_as(INT)))
    x = x ^ LEAST if dtype == dtypes.uint32 else x
    return ~x if descending else x


def _element(key: Value, dtype: DType, descending: bool) -> Value:
    key = ~key if descending else key
    key = key ^ LEAST if dtype == dtypes.uint32 else key
    return flip_negatives(key).bits_as(FLOAT) if dtype == dtypes.float32 else key


def _sort(memory: Memory, count: Index) -> None:
    memory.address.code.call(QUICKSORT.format(memory.element), memory, count, 0)


def _accepts(x: ca.Shape, **attributes: object) -> bool:
    return x.dtype in (dtypes.float32, dtypes.int32, dtypes.uint32)


TUNED = {
    "argsort": Tuned(argsort, _accepts, True),
    "sort": Tuned(sort, _accepts, True),
    "top_k": Tuned(top_k, _accepts, True, has_epilogue=False),
}
