"""Sorts. Elements become integer keys, which NumPy's vectorised quicksort puts in order."""

import ctypes
import functools

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType
from compute_api.shapes import Dims
from xla_backend.native.compiler import link
from xla_backend.native.cursor import Cursor
from xla_backend.native.formulas import Array
from xla_backend.native.memory import Memory, Variable
from xla_backend.native.values import FLOAT, INT, LONG, Index, Value
from xla_backend.tuned.lines import Line, Lines
from xla_backend.tuned.maps import cycles_of, in_form
from xla_backend.tuned.monoids import LEAST, MONOIDS, MOST, flip_negatives, with_position
from xla_backend.tuned.plan import Plan, Tuned
from xla_backend.tuned.results import Result

# In NumPy's C interface: the place of `PyDataType_GetArrFuncs`, and of `sort` in what that gives.
_GET_FUNCTIONS, _QUICKSORT = 365, 33
_SORT_CYCLES = 200
_FEWEST_CANDIDATES = 256


def sort(plan: Plan, result: Result, x: Array, *, axis: int, descending: bool) -> None:
    x, order = _as_rows(plan, x, axis)
    output, length = result.output(plan, x.dims, order), x.dims[1]
    with plan.kernel("sort", output.target) as code:
        keys = code.scratch(length + code.lanes, INT)
        for line in Lines(plan, x.dims, _SORT_CYCLES).each(code):
            for at in line.cursors():
                keys.store(at.position[1], _key(at.read(x), x.dtype, descending))
            _sort(keys, length)
            if x.dtype == dtypes.float32:
                _restore_nans(line, x, keys, descending)
            for at in line.cursors():
                at.write(output, _element(keys.load(at.position[1]), x.dtype, descending))


def _restore_nans(line: Line, x: Array, keys: Memory, descending: bool) -> None:
    """All NaNs had one key. They keep their bits, and their order."""
    code, length = line.code, x.dims[1]
    has_nans = keys.scalar(0).equals(~MOST) if descending else keys.scalar(length - 1).equals(MOST)
    with code.when(has_nans):
        count = line.fold(MONOIDS[dtypes.int32]["sum"], lambda at: at.read(x).is_nan().to(INT))
        place = code.variable(0 if descending else length - count(*line.ends()).lane(0).to(LONG))
        for position in code.loop(0, length):
            value = Cursor(code, (line.index, position), single=True).read(x).lane(0)
            with code.when(value.is_nan()):
                key = flip_negatives(value.bits_as(INT))
                keys.store(place.get(), ~key if descending else key)
                place.set(place.get() + 1)


def argsort(plan: Plan, result: Result, x: Array, *, axis: int, descending: bool) -> None:
    x, order = _as_rows(plan, x, axis)
    output, length = result.output(plan, x.dims, order), x.dims[1]
    with plan.kernel("argsort", output.target) as code:
        pairs = code.scratch(length + code.lanes, LONG)
        for line in Lines(plan, x.dims, 2 * _SORT_CYCLES).each(code):
            for at in line.cursors():
                key, place = _key(at.read(x), x.dtype, descending), at.position[1]
                pairs.store(place, with_position(key, code.positions(place)))
            _sort(pairs, length)
            for at in line.cursors():
                at.write(output, pairs.load(at.position[1]).to(INT))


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
                    _append(
                        pairs, count, with_position(key, code.positions(at.position[1])), passes
                    )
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


def _append(memory: Memory, count: Variable, items: Value, chosen: Value) -> None:
    code = items.code
    lanes = code.stack(items.element, items.lanes)
    lanes.store(0, items)
    left = code.variable(chosen.as_bits())
    with code.repeating() as again:
        bits = left.get()
        memory.store(count.get(), lanes.scalar(((bits & -bits) - 1).intrinsic("ctpop")))
        count.set(count.get() + 1)
        left.set(bits & bits - 1)
        again.set(left.get().differs(0))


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
    memory.address.code.call(_quicksort(memory.element), memory, count, 0)


@functools.cache
def _quicksort(element: str) -> str:
    """The name that kernels call it by. It needs neither an array object nor Python's lock."""
    table = ctypes.POINTER(ctypes.c_void_p)
    open_capsule = ctypes.PYFUNCTYPE(table, ctypes.py_object, ctypes.c_char_p)
    capsule = np._core._multiarray_umath._ARRAY_API  # type: ignore[attr-defined]
    interface = open_capsule(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, None)
    functions_of = ctypes.PYFUNCTYPE(table, ctypes.py_object)(interface[_GET_FUNCTIONS])
    name = f"compute.quicksort.{element}"
    link(name, functions_of(dtypes.int32 if element == INT else dtypes.int64)[_QUICKSORT])
    return name


def _accepts(x: ca.Shape, **attributes: object) -> bool:
    return x.dtype in (dtypes.float32, dtypes.int32, dtypes.uint32)


TUNED = {
    "argsort": Tuned(argsort, _accepts, True),
    "sort": Tuned(sort, _accepts, True),
    "top_k": Tuned(top_k, _accepts, True, has_epilogue=False),
}
