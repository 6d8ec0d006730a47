"""The choices that turn the name of an op into one use of it."""

import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, DTypes

T = TypeVar("T")


class UnfitError(Exception):
    """An op cannot be used on the operands at hand."""


class Dice:
    """Seeded choices. With the seed 0, each is the first and plainest."""

    def __init__(self, seed: int) -> None:
        self._fraction: Callable[[], float] = random.Random(seed).random if seed else float

    def between(self, low: int, high: int) -> int:
        """A number from `low` to `high`. It takes one draw, so later choices outlast a shrink."""
        if high < low:
            raise UnfitError
        return low + int(self._fraction() * (high - low + 1))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def chance(self, probability: float = 0.5) -> bool:
        return self._fraction() > 1 - probability

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._fraction())

    def seed(self) -> int:
        return self.between(1, 2**32)


class Need(NamedTuple):
    """An operand that an op asks for."""

    shape: ca.Shape
    broadcasts: bool = False
    """Whether any shape that broadcasts to `shape` will do."""
    span: tuple[float, float] | None = None
    """Where most of its elements should lie, if the op is dull elsewhere."""

    def is_met_by(self, shape: ca.Shape) -> bool:
        if not self.broadcasts or shape.dtype != self.shape.dtype:
            return shape == self.shape
        pairs = zip(shape.dims[::-1], self.shape.dims[::-1], strict=False)
        return shape.rank <= self.shape.rank and all(n in (1, wanted) for n, wanted in pairs)


class Choices(Dice):
    """What a usage draws on: the function `f`, the `op` to add, and more operands."""

    chains_roundings = True
    """Whether a region may hold float arithmetic, which takes the fuzzer's checks to judge."""
    model_share = 0.3
    """How often an op is used just as models use it, which is what backends have kernels for."""

    def __init__(
        self, f: ca.Function, op: str, seed: int, stored: DTypes, supply: Callable[[Need], ca.Value]
    ) -> None:
        super().__init__(seed)
        self.f, self.op, self._stored, self._supply = f, op, stored, supply

    def is_like_a_model(self) -> bool:
        return self.model_share > 0 and self.chance(self.model_share)

    def apply(self, *operands: Any, **attributes: Any) -> Any:
        """Adds the op."""
        return getattr(self.f, self.op)(*operands, **attributes)

    def operand(
        self, dtype: DType, dims: Sequence[int] = (), span: tuple[float, float] | None = None
    ) -> ca.Value:
        return self._supply(Need(ca.Shape(dtype, tuple(dims)), span=span))

    def partner(self, x: ca.Value, dtype: DType | None = None) -> ca.Value:
        """An operand that broadcasts to `x`."""
        return self._supply(Need(x.shape if dtype is None else x.shape.with_dtype(dtype), True))

    def indices(self, dims: Sequence[int], size: int) -> ca.Value:
        """Places along an axis of `size`, and some beyond its ends."""
        dtype = self.dtype(dtypes.INTEGER if self.chance() else frozenset({dtypes.int32}))
        return self.operand(dtype, dims, (-1 - size // 8, size + size // 8))

    def dtype(self, among: DTypes = dtypes.ALL) -> DType:
        return self.pick(dtypes.in_order(among & self._stored))

    def axis(self, x: ca.Value) -> int:
        return x.rank - 1 - self.between(0, x.rank - 1)

    def axes(self, x: ca.Value) -> list[int]:
        """Some axes of `x`: most often one."""
        count = self.between(0, x.rank) if self.chance(0.4) else 1
        return sorted(self.shuffled(range(x.rank))[:count])

    def size(self) -> int:
        """The size of a new axis."""
        return self.pick((1, 1, 2, 2, 3, 3, 4, 5, 8, 9, 16, 17))
