"""What every family of ops stands on: the `emit` hook, operands and regions."""

from __future__ import annotations

import abc
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from compute_api import dtypes, host
from compute_api.checks import canonical_axes
from compute_api.dtypes import DType, DTypes, HostArray
from compute_api.errors import (
    ArgumentError,
    ComputeError,
    DTypeError,
    NotSupportedError,
    ScopeError,
    ShapeError,
)
from compute_api.limits import check_constant
from compute_api.location import Location
from compute_api.named_sizes import Size, axes_in_scope
from compute_api.program import Attributes, Node, Region, Var
from compute_api.recorded_calls import call_again
from compute_api.registry import OPS
from compute_api.shapes import Dims, Shape, broadcast_dims, checked_shape
from compute_api.value import Operand, Value, is_value

if TYPE_CHECKING:
    from compute_api.function import Function

_broadcast_dims = functools.lru_cache(maxsize=1024)(broadcast_dims)


class OpFamily(abc.ABC):
    """The base of the classes that `Function` is put together from."""

    name = "function"
    _depth = 0  # How many regions enclose this function.
    _open_region: Function | None = None
    _call_site: Location | None = None  # Found once for each op, however many nodes it adds.
    _axes: frozenset[str] = frozenset()  # The named axes of the parameters so far.
    _shapes_only = False  # While true, sizes may be named, and nodes are not kept.
    _regions_made: list[tuple[object, Region[Value]]] | None = None  # By that op, from what code.

    @abc.abstractmethod
    def emit(
        self, op: str, operands: Sequence[Value], attributes: Attributes, shapes: Sequence[Shape]
    ) -> Sequence[Value]:
        """Adds one primitive or composite, and returns a value for each of `shapes`.

        The op has been checked, and its broadcasting, negative axes and defaults are resolved.
        """

    @property
    def innermost(self) -> Function:
        """The region that is being built inside this function, or else this function.

        Operators add their ops here, so `a @ b` in a branch runs only when the branch does.
        """
        f = self
        while f._open_region is not None:
            f = f._open_region
        return cast("Function", f)

    def as_value(self, x: Operand, dtype: DType | None = None) -> Value:
        """`x` as a value of this function. Python numbers take `dtype`; arrays keep their own."""
        if is_value(x):
            return x if x.function is self else self._adopt(x)
        if self._call_site is None and isinstance(x, Size):  # Only an op can wait for its number.
            return self._function.constant(x, dtype)
        return self._constant(host.as_array(x, dtype if host.is_untyped(x) else None))

    @property
    def _function(self) -> Function:
        """`self`, typed so that one family can call the ops of another."""
        return cast("Function", self)

    def _adopt(self, x: Value) -> Value:
        """Stands in for `x`, which belongs to another function. Only a region can."""
        owner = x.function
        if owner._depth:
            raise ScopeError(
                f"this {x.shape} value from the region {owner.name!r} is used outside it, in "
                f"{self.name!r}; return it from the region, or use the region's own Function"
            )
        raise ScopeError(
            f"this {x.shape} value belongs to another builder, {owner.name!r}; "
            f"expected a value of {self.name!r}"
        )

    def _axes_with(self, shape: Shape) -> frozenset[str]:
        """The named axes that this function has once it has a parameter of `shape`."""
        raise NotSupportedError(f"only a Builder takes named axes, got {shape}")

    def _call_again(
        self, node: Node, values: Mapping[Var, Value], sizes: Mapping[str, int]
    ) -> Sequence[Value]:
        return call_again(self._function, node, values, sizes)

    def _constant(self, array: HostArray) -> Value:
        check_constant(array)
        shape = checked_shape(array.dtype, array.shape)
        return self.emit("constant", (), {"value": host.frozen_copy(array)}, (shape,))[0]

    def _emit(self, op: str, shape: Shape, /, *operands: Value, **attributes: Any) -> Value:
        """Ends the method of an op with one result."""
        return self._emit_many(op, (shape,), *operands, **attributes)[0]

    def _emit_many(
        self, op: str, shapes: Sequence[Shape], /, *operands: Value, **attributes: Any
    ) -> tuple[Value, ...]:
        """Ends the method of an op, after checking the dtypes that its decorator declares."""
        info = OPS[op]
        dtype = info.dtype_of(operands, shapes)
        if dtype is not None and dtype not in info.dtypes:
            raise DTypeError(f"got {dtype}; expected one of {dtypes.describe(info.dtypes)}")
        return tuple(self.emit(op, operands, attributes, shapes))

    def _typed(self, name: str, x: Operand, allowed: DTypes) -> Value:
        """An operand whose dtype must be among `allowed`, such as an index or a condition."""
        value = self.as_value(x)
        if value.shape.dtype not in allowed:
            expected = dtypes.describe(allowed)
            raise DTypeError(f"{name} has dtype {value.dtype}; expected {expected}")
        return value

    def _scalar(self, name: str, x: Operand, dtype: DType) -> Value:
        """An operand that must be one element of `dtype`."""
        value = self._typed(name, self.as_value(x, dtype), frozenset({dtype}))
        if value.rank:
            raise ShapeError(f"{name} has sizes {value.dims}; expected a scalar")
        return value

    def _matching(self, *operands: Operand) -> list[Value]:
        """Operands that must share one dtype, which Python numbers among them take."""
        values: list[Any] = list(operands)
        found, untyped = set(), []
        for position, x in enumerate(operands):
            if host.is_untyped(x):
                untyped.append(position)
            else:
                values[position] = value = self.as_value(x)
                found.add(value.shape.dtype)
        if len(found) > 1:
            raise DTypeError(
                f"the operands have dtypes {dtypes.describe(found)}; expected one dtype "
                "(use f.convert or f.promote)"
            )
        dtype = found.pop() if found else host.default_dtype(*operands)
        for position in untyped:
            values[position] = self._constant(host.as_array(operands[position], dtype))
        return values

    def _expand(self, x: Value, dims: Dims, axes: Dims | None = None) -> Value:
        """`x` broadcast to `dims`, which it must fit. By default its axes are the last ones."""
        shape = x.shape
        if shape.dims == dims:
            return x
        if axes is None:
            axes = tuple(range(len(dims) - len(shape.dims), len(dims)))
        attributes = {"dims": dims, "axes": axes}
        return self.emit("broadcast_in_dim", (x,), attributes, (shape.with_dims(dims),))[0]

    def _broadcast(self, *values: Value) -> Sequence[Value]:
        """`values`, broadcast against each other."""
        shapes = tuple([x.shape.dims for x in values])
        if shapes.count(shapes[0]) == len(shapes):
            return values
        dims = _broadcast_dims(shapes)
        return [self._expand(x, dims) for x in values]

    def _pair(
        self, x: Operand, y: Operand, broadcast_axes: Sequence[int] | None = None
    ) -> Sequence[Value]:
        """The operands of a binary op, with one dtype and one shape."""
        pair = self._matching(x, y)
        if broadcast_axes is not None:
            rank = max(value.rank for value in pair)
            axes = canonical_axes(broadcast_axes, rank, "broadcast_axes")
            lower = 0 if pair[0].rank < rank else 1
            if len(axes) != pair[lower].rank or list(axes) != sorted(axes):
                raise ShapeError(
                    f"broadcast_axes is {axes}; expected {pair[lower].rank} increasing axes, "
                    "one for each axis of the operand of lower rank"
                )
            sizes = dict(zip(axes, pair[lower].dims, strict=True))
            placed = tuple(sizes.get(axis, 1) for axis in range(rank))
            pair[lower] = self._expand(pair[lower], placed, axes)
        return pair if pair[0].shape.dims == pair[1].shape.dims else self._broadcast(*pair)

    def _unary(self, op: str, x: Operand) -> Value:
        """The whole rule of an elementwise op that keeps its operand's shape and dtype."""
        value = self.as_value(x)
        return self._emit(op, value.shape, value)

    def _binary(
        self, op: str, x: Operand, y: Operand, broadcast_axes: Sequence[int] | None
    ) -> Value:
        """The whole rule of an elementwise op on two operands that keeps their dtype."""
        left, right = self._pair(x, y, broadcast_axes)
        result = self._emit(op, left.shape, left, right)
        if not left.shape.dims:
            self._function._follow_sizes(op, x, y, result)
        return result

    def _region(
        self,
        name: str,
        code: Callable[..., object],
        arguments: Sequence[Shape],
        results: Sequence[Shape] | None = None,
    ) -> tuple[Region[Value], bool]:
        """Records `code(f, *values)` for values of the shapes `arguments`.

        The region must return `results`, if they are given. Also tells whether it returned a
        sequence and not one bare value.
        """
        from compute_api.builder import RegionBuilder  # It is a Function, so it imports this.

        inner = RegionBuilder(name, self._function)
        values = [inner.parameter(f"argument{i}", shape) for i, shape in enumerate(arguments)]
        enclosing, self._open_region = self._open_region, inner
        # The code is the user's own, so no op that it adds is a part of this one.
        call_site, self._call_site = self._call_site, None
        shapes_only, self._shapes_only = self._shapes_only, False
        token = axes_in_scope.set(frozenset())
        try:
            returned = _call_region(name, code, inner, values)
            outputs = () if returned is None else returned
            many = isinstance(outputs, (tuple, list))
            region = inner.finish(cast(Any, outputs if many else [outputs]), results)
        finally:
            inner.finished, self._open_region = True, enclosing
            self._call_site, self._shapes_only = call_site, shapes_only
            axes_in_scope.reset(token)
        if self._regions_made is not None:
            self._regions_made.append((code, region))
        return region, many


def widen(x: Value) -> Value:
    """`x` in `float32` if it is a 16-bit float, so that a default body rounds only at its end."""
    return x.function.innermost.convert(x, dtype=dtypes.accumulator(x.dtype))


def _call_region(
    name: str, code: Callable[..., object], f: Function, values: Sequence[Value]
) -> object:
    if not callable(code):
        raise ArgumentError(f"{name} must be a function, got {code!r}")
    try:
        return code(f, *values)
    except ComputeError as error:
        error.settled = error.op is not None
        raise
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:  # Raised inside the user's code.
            raise
        raise ArgumentError(
            f"{name} is called with a Function and {len(values)} values, but {error}"
        ) from None
