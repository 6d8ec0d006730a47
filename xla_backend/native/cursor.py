"""`Cursor`: reads and writes one vector of any array."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.native.elementwise import ELEMENTS, ELEMENTWISE
from xla_backend.native.formulas import Array, arranged, with_views
from xla_backend.native.kernel import Kernel
from xla_backend.native.values import BOOL, BYTE, INT, Index, Value
from xla_backend.native.views import View, offset_on

_PAGE = 1024  # In floats.


class Output(NamedTuple):
    """Where a kernel's result goes: `formula` is worked out from it, and stored in `target`."""

    formula: Array
    result: View
    """The part of the formula that stands for the kernel's result."""
    target: View

    @classmethod
    def into(cls, target: View) -> Output:
        """For a result that is stored as it is."""
        return cls(target, target, target)

    def changed(self, change: Callable[[View], View]) -> Output:
        """With `change` applied to every view."""
        return Output(with_views(self.formula, change), change(self.result), change(self.target))

    def arranged(self, order: Dims | None, dims: Dims) -> Output:
        """Transposed by `order`, if there is one, and then reshaped."""
        return self.changed(lambda view: arranged(view, order, dims))


class Cursor:
    """The elements from `position` on along the last axis, as far as `mask` allows.

    That position is a whole number of vectors into its axis. With `single`, the cursor is on just
    one element anywhere, and has it in every lane. One that `streams` goes through its arrays in
    order, and so prefetches the next page, which the CPU never does of its own accord.
    """

    def __init__(
        self,
        code: Kernel,
        position: Sequence[Index],
        mask: Value | None = None,
        *,
        single: bool = False,
        streams: bool = False,
    ) -> None:
        self.code, self.position, self.mask, self._single = code, position, mask, single
        self._streams = streams
        self._known: dict[Array, Value] = {}

    def read(self, array: Array) -> Value:
        if array not in self._known:
            if isinstance(array, View):
                self._known[array] = self._load(array)
            else:
                function = ELEMENTWISE[array.operands[-1].dtype][array.op]
                self._known[array] = function(*map(self.read, array.operands), **array.attributes)
        return self._known[array]

    def write(self, output: Output, result: Value) -> None:
        self._known[output.result] = result
        self.store(output.target, self.read(output.formula))

    def store(self, view: View, value: Value) -> None:
        """The elements of `view` must be neighbours."""
        memory = self.code.address(view, *self.position)
        value = value.to(BYTE) if value.element == BOOL else value
        if self._single:
            memory.store(0, value.lane(0))
        elif view.stride(-1) == -1:
            memory.store(1 - self.code.lanes, _reversed(value), self._reversed_mask())
        else:
            memory.store(0, value, self.mask)
            self._prefetch(view)

    def _load(self, view: View) -> Value:
        code, lanes, stride = self.code, self.code.lanes, view.stride(-1) if view.axes else 0
        is_even = self._single or view.is_even(-1, lanes)
        if view.buffer is None:
            offsets = self._offsets(view)
            return (
                offsets.differs(0)
                if view.dtype == dtypes.bool_
                else offsets.to(ELEMENTS[view.dtype])
            )
        if self._single or (is_even and not stride):
            value = code.address(view, *self.position).scalar().spread(lanes)
        elif is_even and stride == 1:
            value = code.address(view, *self.position).load(0, self.mask)
            self._prefetch(view)
        elif is_even and stride == -1:
            memory = code.address(view, *self.position)
            value = _reversed(memory.load(1 - lanes, self._reversed_mask()))
        elif is_even and stride == 2 and self.mask is None:
            memory = code.address(view, *self.position)  # The second load ends at the last one.
            picks = [2 * lane + (2 * lane >= lanes) for lane in range(lanes)]
            value = memory.load().shuffle(picks, memory.load(lanes - 1))
        else:
            value = code.memory(view).gather(self._offsets(view), self.mask)
        return value.differs(0) if view.dtype == dtypes.bool_ else value

    def _prefetch(self, view: View) -> None:
        if self._streams and view.distinct > self.code.machine.cache:
            self.code.address(view, *self.position).prefetch(_PAGE)

    def _offsets(self, view: View) -> Value:
        code, (*outer, last) = self.code, self.position
        if self._single:
            return code.index(view.offset(self.position)).to(INT).spread(code.lanes)
        row = code.index(view.offset([*outer, 0])).to(INT).spread(code.lanes)
        return row + offset_on(view.axes[-1], code.positions(last))

    def _reversed_mask(self) -> Value | None:
        return None if self.mask is None else _reversed(self.mask)


def _reversed(x: Value) -> Value:
    return x.shuffle(reversed(range(x.lanes)))
