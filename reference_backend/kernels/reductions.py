"""Reductions."""

import math
from collections.abc import Callable, Sequence

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.scalar_regions import usual_ops
from compute_api.shapes import Dims
from reference_backend.precision import narrow, wide, widened
from reference_backend.regions import Arrays, vectorised


def reduce_sum(x: HostArray, *, axes: Dims) -> HostArray:
    return np.asarray(x.sum(axes, dtype=x.dtype))


def reduce_prod(x: HostArray, *, axes: Dims) -> HostArray:
    return np.asarray(x.prod(axes, dtype=x.dtype))


def reduce_max(x: HostArray, *, axes: Dims) -> HostArray:
    peak = np.asarray(x.max(axes, initial=dtypes.lowest(x.dtype)))
    if x.dtype in dtypes.FLOAT and (peak == 0).any():  # NumPy takes whichever zero it meets.
        return np.where(peak == 0, np.where(np.signbit(x).all(axes), -0.0, 0.0), peak)
    return peak


def reduce_min(x: HostArray, *, axes: Dims) -> HostArray:
    if x.dtype in dtypes.FLOAT:
        return np.asarray(-reduce_max(-x, axes=axes))
    return np.asarray(x.min(axes, initial=dtypes.highest(x.dtype)))


def reduce_mean(x: HostArray, *, axes: Dims) -> HostArray:
    return np.asarray(x.sum(axes) / math.prod(x.shape[axis] for axis in axes))


def _bitwise(ufunc: np.ufunc) -> Callable[..., HostArray]:
    return lambda x, *, axes: np.asarray(ufunc.reduce(x, axes, dtype=x.dtype))


def argmax(x: HostArray, *, axis: int) -> HostArray:
    return np.asarray(wide(x).argmax(axis), np.int32)


def argmin(x: HostArray, *, axis: int) -> HostArray:
    return np.asarray(wide(x).argmin(axis), np.int32)


_REPEATED: dict[str, Callable[..., HostArray]] = {
    "add": reduce_sum,
    "mul": reduce_prod,
    "maximum": reduce_max,
    "minimum": reduce_min,
    "bitwise_and": _bitwise(np.bitwise_and),
    "bitwise_or": _bitwise(np.bitwise_or),
    "bitwise_xor": _bitwise(np.bitwise_xor),
}


class Reducer:
    """A reducer on arrays. If it is made of usual ops, it works on wide ones."""

    def __init__(self, region: ca.BoundRegion) -> None:
        self._ops = usual_ops(region.program)
        self._combine = vectorised(region)
        self._dtypes = [var.shape.dtype for var in region.program.outputs]

    def widen(self, arrays: Sequence[HostArray]) -> Arrays:
        """`arrays`, in the dtypes that the other methods take."""
        return tuple(map(wide, arrays) if self._ops else arrays)

    def narrow(self, arrays: Sequence[HostArray]) -> Arrays:
        """The inverse of `widen`."""
        return tuple(map(narrow, arrays, self._dtypes) if self._ops else arrays)

    def combine(self, earlier: Sequence[HostArray], later: Sequence[HostArray]) -> Arrays:
        """One elementwise step."""
        if not self._ops:
            return self._combine(*earlier, *later)
        pairs = zip(earlier, later, strict=True)
        return self.fold([np.stack(np.broadcast_arrays(*pair)) for pair in pairs])

    def fold(self, arrays: Sequence[HostArray]) -> Arrays:
        """Combines, in order, the entries of the first axis. There must be some."""
        if self._ops:
            pairs = zip(self._ops, arrays, strict=True)
            return tuple(_REPEATED[op](x, axes=(0,)) for op, x in pairs)
        if len(arrays[0]) == 1:
            return tuple(x[0, ...] for x in arrays)
        totals = self.fold(self.combine([x[:-1:2] for x in arrays], [x[1::2] for x in arrays]))
        return self.combine(totals, [x[-1, ...] for x in arrays]) if len(arrays[0]) % 2 else totals


def reduce(*operands: HostArray, reducer: ca.BoundRegion, axes: Dims) -> Arrays:
    count, step = len(operands) // 2, Reducer(reducer)
    arrays, initials = operands[:count], operands[count:]
    dims = [size for axis, size in enumerate(arrays[0].shape) if axis not in axes]
    if not arrays[0].size:
        return tuple(np.broadcast_to(initial, dims) for initial in initials)
    rows = [np.moveaxis(x, axes, range(len(axes))).reshape(-1, *dims) for x in arrays]
    return step.narrow(step.combine(step.widen(initials), step.fold(step.widen(rows))))


KERNELS = {
    "argmax": argmax,
    "argmin": argmin,
    "reduce": reduce,
    "reduce_and": _REPEATED["bitwise_and"],
    "reduce_max": widened(reduce_max),
    "reduce_mean": widened(reduce_mean),
    "reduce_min": widened(reduce_min),
    "reduce_or": _REPEATED["bitwise_or"],
    "reduce_prod": widened(reduce_prod),
    "reduce_sum": widened(reduce_sum),
    "reduce_xor": _REPEATED["bitwise_xor"],
}
