"""Ops that write at positions given by an array."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from compute_api import dtypes
from compute_api.checks import as_bool, as_choice
from compute_api.dtypes import ALL, BOOL, NUMBER, REAL, DType
from compute_api.errors import ArgumentError, DTypeError, ShapeError
from compute_api.named_sizes import differ, surely
from compute_api.ops.family import OpFamily
from compute_api.ops.indexing import as_offset_axes, index_axes
from compute_api.ops.scalar_regions import usual_ops
from compute_api.program import Region
from compute_api.registry import primitive
from compute_api.shapes import Dims, Shape
from compute_api.value import Operand, Value

MODE_DTYPES = {"set": ALL, "add": NUMBER, "mul": NUMBER, "min": REAL | BOOL, "max": REAL | BOOL}

_MODE_OF_OPS: dict[tuple[str, ...], str] = {
    ("add",): "add",
    ("mul",): "mul",
    ("minimum",): "min",
    ("maximum",): "max",
}


class ScatterOps(OpFamily):
    """Scatters."""

    @primitive(ALL, core=True)
    def scatter(
        self,
        x: Operand,
        indices: Operand,
        updates: Operand,
        *,
        offset_axes: Sequence[int],
        collapsed_axes: Sequence[int],
        indexed_axes: Sequence[int],
        operand_batch_axes: Sequence[int] = (),
        index_batch_axes: Sequence[int] = (),
        mode: str | Callable[..., Operand] = "set",
        indices_are_sorted: bool = False,
    ) -> Value:
        """`x` with a window of `updates` combined into it at each start in `indices`.

        `updates` has the shape that a `gather` with the same axes gives, and each of its elements
        goes where that gather reads. But a window that is not wholly in bounds is dropped, and so
        is one with a negative start. If `x` is donated, it is written where it lies.

        `mode` is "set", "add", "mul", "min", "max", or a region `mode(f, current, update)` on
        scalars. Updates of one element are applied in any order, so a "set" leaves any one of them.
        "min" and "max" propagate NaN, and 16-bit floats accumulate in `float32`. A region that is
        just one of the named modes reaches a kernel as that name.

        >>> counts = f.scatter([0, 0, 0], [[2], [0], [2], [7]], [1, 1, 1, 1], mode="add",
        ...                    offset_axes=[], collapsed_axes=[0], indexed_axes=[0])
        >>> ca.evaluate(counts)
        array([1, 0, 2], dtype=int32)
        """
        x, updates = self._matching(x, updates)
        indices = self._typed("indices", indices, dtypes.ANY_INTEGER)
        axes = index_axes(
            x, indices, collapsed_axes, indexed_axes, operand_batch_axes, index_batch_axes
        )
        dropped = axes["collapsed_axes"] + axes["operand_batch_axes"]
        count, leading = x.rank - len(dropped), indices.dims[:-1]
        if updates.rank != len(leading) + count:
            raise ShapeError(
                f"updates has rank {updates.rank}; expected {len(leading) + count}: "
                f"{len(leading)} for the leading axes of indices, and {count} for a window"
            )
        offsets = as_offset_axes(offset_axes, count, updates.rank)
        if differ(others := updates.shape.without_axes(offsets).dims, leading):
            raise ShapeError(
                f"updates has sizes {others} outside offset_axes; expected {leading}, as in indices"
            )
        for axis, size in enumerate(window_sizes(updates.dims, offsets, dropped)):
            if surely(size > x.dims[axis]) and axis not in dropped:
                raise ShapeError(
                    f"a window has size {size} on axis {axis}; expected at most {x.dims[axis]}"
                )
        attributes = {
            "offset_axes": offsets,
            **axes,
            "mode": self._scatter_mode(mode, x.dtype),
            "indices_are_sorted": as_bool("indices_are_sorted", indices_are_sorted),
        }
        if 0 in (x.shape.size, updates.shape.size):
            return x
        return self._emit("scatter", x.shape, x, indices, updates, **attributes)

    def _scatter_mode(
        self, mode: str | Callable[..., Operand], dtype: DType
    ) -> str | Region[Value]:
        if not callable(mode):
            name = as_choice("mode, if not a function,", mode, MODE_DTYPES)
            if dtype not in MODE_DTYPES[name]:
                expected = dtypes.describe(MODE_DTYPES[name])
                raise DTypeError(f"mode {name!r} got {dtype}; expected one of {expected}")
            return name
        region, _ = self._region("mode", mode, [Shape(dtype)] * 2, [Shape(dtype)])
        if region.program.has_effects:
            raise ArgumentError("mode has effects; expected a region that only computes")
        if region.program.outputs[0] is region.program.parameters[1]:
            return "set"
        return _MODE_OF_OPS.get(usual_ops(region.program) or (), region)


def window_sizes(update_dims: Dims, offset_axes: Dims, dropped_axes: Dims) -> Dims:
    """The size of a window on each axis of the operand: the `slice_sizes` of the mirror gather."""
    kept = (update_dims[axis] for axis in offset_axes)
    rank = len(offset_axes) + len(dropped_axes)
    return tuple(1 if axis in dropped_axes else next(kept) for axis in range(rank))
