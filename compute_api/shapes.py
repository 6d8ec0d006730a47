"""`Shape`: the dtype and sizes of an array."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, groupby
from typing import TypeAlias, overload

from compute_api.checks import as_dims, as_ints
from compute_api.dtypes import DType, DTypeLike, as_dtype
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import (
    broadcast_size,
    can_broadcast,
    check_in_scope,
    is_named,
    names_in,
)

Dims: TypeAlias = tuple[int, ...]

MAX_RANK = 32
MAX_ELEMENTS = 2**48


class Shape:
    """An immutable dtype and sizes. It indexes and unpacks as its sizes do.

    >>> shape = Shape("float32", (8, 64))
    >>> print(shape, shape.rank, shape.size, shape[-1])
    float32[8,64] 2 512 64

    A string names an axis, whose size comes with each call.

    >>> print(Shape("float32", ("batch", 64)).size)
    64*batch
    """

    __slots__ = ("dims", "dtype", "key", "names")
    dtype: DType
    dims: Dims
    key: tuple[DType, Dims]  # Compares without a Python call, for the checks on every run.
    names: frozenset[str]
    """The named axes that its sizes depend on."""

    def __new__(cls, dtype: DTypeLike, dims: Iterable[int | str] = ()) -> Shape:
        return checked_shape(as_dtype(dtype), as_dims("dims", dims))

    @property
    def rank(self) -> int:
        """The number of axes."""
        return len(self.dims)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.dims)

    def with_dims(self, dims: Iterable[int]) -> Shape:
        """This dtype with other sizes, which must be plain non-negative ints."""
        return checked_shape(self.dtype, tuple(dims))

    def with_dtype(self, dtype: DTypeLike) -> Shape:
        """These sizes with another dtype."""
        return checked_shape(as_dtype(dtype), self.dims)

    def without_axes(self, axes: Sequence[int]) -> Shape:
        """This shape less the given non-negative axes."""
        return self.with_dims([size for axis, size in enumerate(self.dims) if axis not in axes])

    @overload
    def __getitem__(self, axis: int) -> int: ...
    @overload
    def __getitem__(self, axis: slice) -> Dims: ...
    def __getitem__(self, axis: int | slice) -> int | Dims:
        return self.dims[axis]

    def __iter__(self) -> Iterator[int]:
        return iter(self.dims)

    def __len__(self) -> int:
        return len(self.dims)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shape) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Shape is immutable")

    def __reduce__(self) -> tuple[type[Shape], tuple[str, Dims]]:
        return Shape, (self.dtype.name, self.dims)

    def __str__(self) -> str:
        return f"{self.dtype.name}[{','.join(map(str, self.dims))}]"

    def __repr__(self) -> str:
        return f"Shape({self.dtype.name!r}, {self.dims})"


@functools.lru_cache(maxsize=4096)
def checked_shape(dtype: DType, dims: Dims) -> Shape:
    """The shape of one of our dtypes and plain non-negative ints, if it is within the limits."""
    if len(dims) > MAX_RANK:
        raise ShapeError(f"rank {len(dims)} is past the limit of {MAX_RANK}")
    if str in map(type, dims):  # A name equals its size, so this cache cannot tell them apart.
        dims = as_dims("dims", dims)
    if math.prod([size for size in dims if not is_named(size) and size]) > MAX_ELEMENTS:
        raise ShapeError(f"sizes {dims} are past the limit of 2**48 elements")
    shape = object.__new__(Shape)
    object.__setattr__(shape, "dtype", dtype)
    object.__setattr__(shape, "dims", dims)
    object.__setattr__(shape, "key", (dtype, dims))
    object.__setattr__(shape, "names", names_in(dims))
    return shape


def as_shape(shape: object) -> Shape:
    """The attribute `shape` of an op, which must be a `Shape`."""
    if not isinstance(shape, Shape):
        raise ArgumentError(f"expected a Shape, such as Shape('float32', (2, 3)), got {shape!r}")
    if shape.names:
        check_in_scope(shape.names)
    return shape


def broadcast_shapes(*shapes: Iterable[int | str]) -> Dims:
    """The sizes that arrays of the given sizes broadcast to, by NumPy's rule.

    >>> broadcast_shapes((8, 1, 3), (0, 1))
    (8, 0, 3)
    """
    return broadcast_dims([as_dims("a shape", shape) for shape in shapes])


def broadcast_dims(shapes: Sequence[Dims]) -> Dims:
    """`broadcast_shapes`, for sizes that are known to be valid."""
    result = [1] * max(map(len, shapes), default=0)
    for dims in shapes:
        for axis, size in enumerate(dims, -len(dims)):
            if result[axis] == 1:
                result[axis] = size
            elif size != 1 and size != result[axis]:
                if not can_broadcast(result[axis], size):
                    raise ShapeError(
                        f"cannot broadcast {' with '.join(map(str, shapes))}: axis {axis} has "
                        f"sizes {result[axis]} and {size}; expected equal sizes, or 1"
                    )
                result[axis] = broadcast_size(result[axis], size)
    return tuple(result)


def minimum_broadcast_shapes(*shapes: Iterable[int]) -> tuple[Dims, ...]:
    """A reshape of each of `shapes`, of the lowest rank that still broadcasts in the same way.

    Neighbouring axes merge when the same shapes are repeated along them, and leading 1s go. An
    elementwise op on the reshaped arrays gives a reshape of its result on the original ones.

    >>> minimum_broadcast_shapes((1, 2, 3, 1, 2, 1), (1, 1, 1, 2, 3))
    ((6, 2, 1), (2, 3))
    """
    given = [as_ints("a shape", shape, least=0) for shape in shapes]
    rank = len(broadcast_dims(given))
    padded = [(1,) * (rank - len(dims)) + dims for dims in given]
    axes = [sizes for sizes in zip(*padded, strict=True) if set(sizes) != {1}]
    runs = [list(run) for _, run in groupby(axes, lambda sizes: [size == 1 for size in sizes])]
    merged = [[math.prod(sizes[i] for sizes in run) for run in runs] for i in range(len(given))]
    return tuple(tuple(dropwhile(lambda size: size == 1, dims)) for dims in merged)
