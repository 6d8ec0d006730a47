"""Ops that treat the size of an axis as a value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from compute_api import dtypes
from compute_api.checks import as_tuple, canonical_axis
from compute_api.dtypes import ALL
from compute_api.errors import ShapeError
from compute_api.ops.family import OpFamily
from compute_api.registry import sugar
from compute_api.value import Operand, Value, is_value


class SizeOps(OpFamily):
    """Sizes as values. No shape ever depends on data."""

    @sugar(ALL, sample=lambda f, x: f.dimension_size(x, axis=0))
    def dimension_size(self, x: Operand, *, axis: int) -> Value:
        """The size of `axis`, as an `int32` scalar.

        >>> ca.evaluate(f.dimension_size(np.zeros((2, 3)), axis=-1))
        array(3, dtype=int32)
        """
        x = self.as_value(x)
        size = x.dims[canonical_axis(axis, x.rank)]
        value = self.as_value(size, dtypes.int32)
        self._sizes[value] = size
        return value

    @sugar(ALL, sample=lambda f, x: f.dynamic_reshape(x, dims=[-1]))
    def dynamic_reshape(self, x: Operand, *, dims: Sequence[int | Value]) -> Value:
        """`reshape`, where a size may also be a result of `dimension_size`, but never data.

        >>> columns = f.dimension_size([7, 8, 9], axis=0)
        >>> f.dynamic_reshape(np.zeros(6), dims=(-1, columns)).dims
        (2, 3)
        """
        items = (dims,) if is_value(dims) or isinstance(dims, int) else as_tuple("dims", dims)
        sizes = [self._known_size(size) if is_value(size) else size for size in items]
        return self._function.reshape(x, dims=sizes)

    @cached_property
    def _sizes(self) -> dict[Value, int]:
        """The results of `dimension_size` in this function."""
        return {}

    def _known_size(self, size: Value) -> int:
        self.as_value(size)  # Refuses a value of another builder.
        if size not in size.function._sizes:
            raise ShapeError(
                f"dims holds a {size.shape} value that may depend on data; "
                "expected integers and results of dimension_size"
            )
        return size.function._sizes[size]
