"""Where an op's result goes, and through which elementwise ops."""

import contextlib
import math
from collections.abc import Sequence
from typing import NamedTuple

from compute_api.program import Var
from compute_api.shapes import Dims
from xla_backend.native.cursor import Output
from xla_backend.native.formulas import arranged
from xla_backend.native.views import IrregularError, View, merged
from xla_backend.tuned.maps import write
from xla_backend.tuned.plan import Plan


class Result(NamedTuple):
    """One result of a node. With an `epilogue`, only the target of that has to be stored."""

    var: Var
    epilogue: Output | None = None

    @property
    def dims(self) -> Dims:
        return self.var.shape.dims

    def output(
        self, plan: Plan, dims: Dims, order: Dims | None = None, dense_axis: int = -1
    ) -> Output:
        """For a kernel that sees the result transposed by `order`, and then reshaped to `dims`.

        Its target is dense along one axis. If that takes a copy, the plan makes it afterwards.
        """
        whole, order = View.of(self.var), tuple(range(len(self.dims))) if order is None else order
        if epilogue := self.epilogue:
            with contextlib.suppress(IrregularError):
                fused = _in_own_order(epilogue, self.dims).arranged(order, dims)
                if fused.target.is_dense(dense_axis):
                    return fused
            plan.afterwards.append(lambda: write(plan, epilogue.formula, epilogue.target))
        if (direct := arranged(whole, order, dims)).is_dense(dense_axis):
            return Output.into(direct)
        axes = list(range(len(dims)))
        axes.append(axes.pop(dense_axis))
        first = plan.temporary(whole.dtype, [dims[axis] for axis in axes]).transposed(
            _inverse(axes)
        )
        back = first.reshaped(whole.transposed(order).dims).transposed(_inverse(order))
        plan.afterwards.insert(0, lambda: write(plan, back, whole))
        return Output.into(first)


def is_rearrangement(view: View) -> bool:
    """Whether `view` has each element of its buffer once, and no axis reversed."""
    digits = sorted(sum(view.axes, ()), key=lambda digit: -digit[1])
    size = math.prod(view.dims)
    whole = view.buffer is not None and size == view.buffer.shape.size
    return whole and merged(digits) == merged([(size, 1)])


def _in_own_order(output: Output, dims: Dims) -> Output:
    """`output`, with the moves that lie between the result and the target undone."""
    digits = merged(sum(output.result.axes, ()))
    split = output.arranged(None, tuple(size for size, _ in digits))
    return split.arranged(tuple(sorted(range(len(digits)), key=lambda i: -digits[i][1])), dims)


def _inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)
