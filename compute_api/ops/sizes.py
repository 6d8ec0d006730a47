"""Ops that treat the size of an axis as a value."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from compute_api import dtypes
from compute_api.checks import as_tuple, canonical_axis
from compute_api.dtypes import ALL
from compute_api.errors import ShapeError
from compute_api.named_sizes import Size, surely
from compute_api.ops.family import OpFamily
from compute_api.registry import sugar
from compute_api.value import Operand, Value, is_value

_ARITHMETIC = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.floordiv,
}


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
    def dynamic_reshape(self, x: Operand, *, dims: Sequence[int | str | Value]) -> Value:
        """`reshape`, where a size may also be a result of `dimension_size`, but never data.

        Such results may first be combined, with each other or with Python integers, by `add`,
        `sub`, `mul` and `div`.

        >>> columns = f.dimension_size([7, 8, 9], axis=0)
        >>> f.dynamic_reshape(np.zeros(6), dims=(-1, columns)).dims
        (2, 3)
        """
        is_lone = is_value(dims) or isinstance(dims, (int, Size))
        items: Sequence[Any] = (dims,) if is_lone else as_tuple("dims", dims)
        sizes = [self._known_size(size) if is_value(size) else size for size in items]
        return self._function.reshape(x, dims=sizes)

    @cached_property
    def _sizes(self) -> dict[Value, int]:
        """The results of `dimension_size` in this function, and of arithmetic on them."""
        return {}

    def _follow_sizes(self, op: str, x: Operand, y: Operand, result: Value) -> None:
        """Notes that the scalar `result` is a size, if it is arithmetic on two."""
        if op not in _ARITHMETIC or result.dtype != dtypes.int32:
            return
        a, b = (z.function._sizes.get(z) if is_value(z) else z for z in (x, y))
        # `div` truncates and `//` rounds down, so they agree only without negative numbers.
        if _is_size(a) and _is_size(b) and (op != "div" or _divides_plainly(a, b)):
            self._sizes[result] = _ARITHMETIC[op](a, b)

    def _known_size(self, size: Value) -> int:
        self.as_value(size)  # Refuses a value of another builder.
        if size not in size.function._sizes:
            raise ShapeError(
                f"dims holds a {size.shape} value that may depend on data; "
                "expected integers, results of dimension_size, and arithmetic on those"
            )
        return size.function._sizes[size]


def _is_size(item: object) -> bool:
    return type(item) in (int, Size)


def _divides_plainly(a: Any, b: Any) -> bool:
    return surely(a >= 0) and surely(b >= 0) and b != 0
