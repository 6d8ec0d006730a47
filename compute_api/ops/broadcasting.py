"""Ops that repeat an array. They keep every bit of every element."""

from __future__ import annotations

from collections.abc import Sequence

from compute_api.checks import as_ints, canonical_axes
from compute_api.dtypes import ALL
from compute_api.errors import ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive, sugar
from compute_api.value import Operand, Value


class BroadcastOps(OpFamily):
    """Broadcasts."""

    @primitive(ALL, core=True)
    def broadcast_in_dim(
        self, x: Operand, *, dims: Sequence[int | str], axes: Sequence[int]
    ) -> Value:
        """Repeats `x` to fill `dims`. Axis `i` of `x` becomes axis `axes[i]` of the result.

        Each axis of `x` must have size 1 or the size of its place. A kernel only ever sees `axes`
        in increasing order.

        >>> ca.evaluate(f.broadcast_in_dim([1, 2], dims=(2, 3), axes=(0,))).tolist()
        [[1, 1, 1], [2, 2, 2]]
        """
        x, dims = self.as_value(x), as_ints("dims", dims, least=0)
        axes = canonical_axes(as_ints("axes", axes, length=x.rank), len(dims))
        for size, axis in zip(x.dims, axes, strict=True):
            if differ(size, dims[axis]) and differ(size, 1):
                raise ShapeError(
                    f"cannot broadcast size {size} to axis {axis} of {dims}; "
                    f"expected size 1 or {dims[axis]}"
                )
        x = self._function.transpose(x, axes=sorted(range(x.rank), key=axes.__getitem__))
        return self._expand(x, dims, tuple(sorted(axes)))

    @sugar(ALL, sample=lambda f, x: f.broadcast_to(x, dims=(2, 2, 2)))
    def broadcast_to(self, x: Operand, *, dims: Sequence[int | str]) -> Value:
        """Repeats `x` to fill `dims`, by NumPy's rule: the last axes are lined up.

        >>> ca.evaluate(f.broadcast_to([1, 2], dims=(2, 2))).tolist()
        [[1, 2], [1, 2]]
        """
        x, dims = self.as_value(x), as_ints("dims", dims, least=0)
        if len(dims) < x.rank:
            raise ShapeError(f"dims {dims} has rank {len(dims)}; expected at least {x.rank}")
        return self.broadcast_in_dim(x, dims=dims, axes=range(len(dims) - x.rank, len(dims)))

    @sugar(ALL, sample=lambda f, x: f.broadcast(x, dims=2))
    def broadcast(self, x: Operand, *, dims: int | Sequence[int | str]) -> Value:
        """Repeats `x` along new leading axes, of the sizes `dims`.

        >>> f.broadcast([1, 2], dims=(4, 3)).dims
        (4, 3, 2)
        """
        x = self.as_value(x)
        return self._expand(x, as_ints("dims", dims, least=0) + x.dims)
