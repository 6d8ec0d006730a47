"""Ops that connect the replicas of a program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from compute_api import dtypes
from compute_api.checks import as_choice, as_int, as_ints, as_tuple, canonical_axis
from compute_api.dtypes import ALL, BOOL, NUMBER
from compute_api.errors import DTypeError, NotSupportedError, ShapeError
from compute_api.named_sizes import is_named
from compute_api.ops.family import OpFamily
from compute_api.registry import OPS, composite, default_body
from compute_api.shapes import Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function

COLLECTIVES = frozenset(
    {"all_gather", "all_reduce", "all_to_all", "axis_index", "collective_broadcast"}
    | {"collective_permute", "reduce_scatter"}
)
REDUCTIONS = ("sum", "mean", "prod", "max", "min", "and", "or", "xor")

Pairs = tuple[tuple[int, ...], ...]


def _usual_reduction(x: Value) -> str:
    return "or" if x.dtype in BOOL else "sum"


class CollectiveOps(OpFamily):
    """Collectives, for `backend.compile(program, replicas=n)`. Without that, there is one replica.

    All replicas must reach the same collectives in the same order, in loops and branches too. An op
    whose result has sizes that depend on `n` is told it, as `replicas`. `compile` adds that
    attribute to the others, so every kernel gets it.
    """

    @composite(NUMBER | BOOL, sample=lambda f, x: f.all_reduce(x, reduction=_usual_reduction(x)))
    def all_reduce(self, x: Operand, *, reduction: str = "sum") -> Value:
        """Combines the `x` of all replicas, element by element, and gives each the same result.

        `reduction` is "sum", "mean", "prod", "max", "min", "and", "or" or "xor". It has the dtypes
        and the rule of the `reduce_` op of that name.

        >>> run = ca.get_backend().with_devices(3).compile(
        ...     f.build(f.all_reduce(f.axis_index() + 1)), replicas=3
        ... )
        >>> print(*map(np.asarray, *run()))
        6 6 6
        """
        x = self.as_value(x)
        return self._emit("all_reduce", x.shape, x, reduction=_reduction(reduction, x))

    @composite(ALL, sample=lambda f, x: f.all_gather(x, replicas=1))
    def all_gather(self, x: Operand, *, replicas: int, axis: int = 0) -> Value:
        """The `x` of all replicas, joined in their order along `axis`. `x[None]` stacks them.

        >>> run = ca.get_backend().with_devices(2).compile(
        ...     f.build(f.all_gather(f.axis_index()[None], replicas=2)), replicas=2
        ... )
        >>> print(*map(np.asarray, *run()))
        [0 1] [0 1]
        """
        x, replicas = self.as_value(x), as_int("replicas", replicas, least=1)
        axis = canonical_axis(axis, x.rank)
        shape = _joined(x.shape, axis, replicas)
        return self._emit("all_gather", shape, x, replicas=replicas, axis=axis)

    @composite(
        NUMBER | BOOL,
        sample=lambda f, x: f.reduce_scatter(x, replicas=1, reduction=_usual_reduction(x)),
    )
    def reduce_scatter(
        self, x: Operand, *, replicas: int, axis: int = 0, reduction: str = "sum"
    ) -> Value:
        """`all_reduce`, cut into equal parts along `axis`. Replica `i` gets part `i`.

        >>> run = ca.get_backend().with_devices(2).compile(
        ...     f.build(f.reduce_scatter([1, 2, 3, 4], replicas=2)), replicas=2
        ... )
        >>> print(*map(np.asarray, *run()))
        [2 4] [6 8]
        """
        x, replicas = self.as_value(x), as_int("replicas", replicas, least=1)
        axis, reduction = canonical_axis(axis, x.rank), _reduction(reduction, x)
        shape = _part(x.shape, axis, replicas)
        return self._emit(
            "reduce_scatter", shape, x, replicas=replicas, axis=axis, reduction=reduction
        )

    @composite(ALL, sample=lambda f, x: f.all_to_all(x, replicas=1))
    def all_to_all(
        self, x: Operand, *, replicas: int, split_axis: int = 0, concat_axis: int = 0
    ) -> Value:
        """Cuts `x` into equal parts along `split_axis`, and sends part `i` to replica `i`.

        Each replica joins what it gets along `concat_axis`, in the order of the senders.

        >>> x = f.axis_index() * 10 + f.constant([1, 2])
        >>> run = ca.get_backend().with_devices(2).compile(
        ...     f.build(f.all_to_all(x, replicas=2)), replicas=2
        ... )
        >>> print(*map(np.asarray, *run()))
        [ 1 11] [ 2 12]
        """
        x, replicas = self.as_value(x), as_int("replicas", replicas, least=1)
        split, concat = canonical_axis(split_axis, x.rank), canonical_axis(concat_axis, x.rank)
        part = _part(x.shape, split, replicas)
        shape = x.shape if split == concat else _joined(part, concat, replicas)
        return self._emit(
            "all_to_all", shape, x, replicas=replicas, split_axis=split, concat_axis=concat
        )

    @composite(ALL, sample=lambda f, x: f.collective_permute(x, pairs=[]))
    def collective_permute(self, x: Operand, *, pairs: Sequence[Sequence[int]]) -> Value:
        """Sends `x` from the first replica of each pair to the second. Any other gets zeros.

        No replica may send twice, or receive twice.

        >>> shifted = f.collective_permute(f.axis_index() + 10, pairs=[(0, 1), (1, 2)])
        >>> run = ca.get_backend().with_devices(3).compile(f.build(shifted), replicas=3)
        >>> print(*map(np.asarray, *run()))
        0 10 11
        """
        x = self.as_value(x)
        pairs = tuple(as_ints("a pair", p, length=2, least=0) for p in as_tuple("pairs", pairs))
        for side, role in enumerate(["source", "target"]):
            if len({pair[side] for pair in pairs}) < len(pairs):
                raise ShapeError(f"pairs {pairs} has a {role} twice; expected distinct {role}s")
        return self._emit("collective_permute", x.shape, x, pairs=pairs)

    @composite(ALL)
    def collective_broadcast(self, x: Operand, *, source: int = 0) -> Value:
        """The `x` of the replica `source`.

        >>> shared = f.collective_broadcast(f.axis_index() + 10, source=2)
        >>> run = ca.get_backend().with_devices(3).compile(f.build(shared), replicas=3)
        >>> print(*map(np.asarray, *run()))
        12 12 12
        """
        x, source = self.as_value(x), as_int("source", source, least=0)
        return self._emit("collective_broadcast", x.shape, x, source=source)

    @composite(frozenset({dtypes.int32}), typed_by_result=True)
    def axis_index(self) -> Value:
        """The number of this replica, from 0, as an `int32` scalar.

        >>> run = ca.get_backend().with_devices(3).compile(f.build(f.axis_index()), replicas=3)
        >>> print(*map(np.asarray, *run()))
        0 1 2
        """
        return self._emit("axis_index", Shape("int32"))


def _reduction(name: str, x: Value) -> str:
    reduction = as_choice("reduction", name, REDUCTIONS)
    allowed = OPS[f"reduce_{reduction}"].dtypes
    if x.dtype not in allowed:
        expected = dtypes.describe(allowed)
        raise DTypeError(f"got {x.dtype}; for {reduction!r}, expected one of {expected}")
    return reduction


def _joined(shape: Shape, axis: int, replicas: int) -> Shape:
    return shape.with_dims((*shape[:axis], shape[axis] * replicas, *shape[axis + 1 :]))


def _part(shape: Shape, axis: int, replicas: int) -> Shape:
    # A named size is checked at the call.
    if not is_named(shape[axis]) and shape[axis] % replicas:
        raise ShapeError(
            f"axis {axis} has size {shape[axis]}; expected a multiple of the {replicas} replicas"
        )
    return shape.with_dims((*shape[:axis], shape[axis] // replicas, *shape[axis + 1 :]))


# Only `all_gather` and `axis_index` need kernels, and only for several replicas. The other bodies
# are made of those two.


def _check_alone(op: str, replicas: int) -> None:
    if replicas > 1:
        raise NotSupportedError(f"{op} over {replicas} replicas needs a kernel")


@default_body("all_gather")
def _all_gather(f: Function, x: Value, *, replicas: int, axis: int) -> Value:
    _check_alone("all_gather", replicas)
    return x


@default_body("axis_index")
def _axis_index(f: Function, *, replicas: int = 1) -> Value:
    _check_alone("axis_index", replicas)
    return f.constant(0)


def _own_entry(f: Function, x: Value, axis: int, replicas: int) -> Value:
    """The entry along `axis` that has this replica's number."""
    (index,) = f.emit("axis_index", (), {"replicas": replicas}, [Shape("int32")])
    return f.take(x, index, axis=axis)


def _reduced(f: Function, x: Value, reduction: str) -> Value:
    return cast(Value, getattr(f, f"reduce_{reduction}")(x, axes=0))


@default_body("all_reduce")
def _all_reduce(f: Function, x: Value, *, reduction: str, replicas: int = 1) -> Value:
    if replicas == 1:
        return x
    return _reduced(f, f.all_gather(x[None], replicas=replicas), reduction)


@default_body("reduce_scatter")
def _reduce_scatter(f: Function, x: Value, *, replicas: int, axis: int, reduction: str) -> Value:
    if replicas == 1:
        return x
    return _reduced(f, f.all_to_all(x[None], replicas=replicas, split_axis=axis + 1), reduction)


@default_body("all_to_all")
def _all_to_all(
    f: Function, x: Value, *, replicas: int, split_axis: int, concat_axis: int
) -> Value:
    if replicas == 1:
        return x
    dims = _part(x.shape, split_axis, replicas).dims
    parts = f.reshape(x, dims=(*dims[:split_axis], replicas, *dims[split_axis:]))
    gathered = f.all_gather(
        parts, replicas=replicas, axis=concat_axis + (concat_axis >= split_axis)
    )
    return _own_entry(f, gathered, split_axis, replicas)


@default_body("collective_permute")
def _collective_permute(f: Function, x: Value, *, pairs: Pairs, replicas: int = 1) -> Value:
    if replicas == 1 or not pairs:
        return x if pairs else f.zeros_like(x)
    sources = {target: source for source, target in pairs}
    source = _own_entry(f, f.constant([sources.get(i, -1) for i in range(replicas)]), 0, replicas)
    sent = f.take(f.all_gather(x[None], replicas=replicas), source, axis=0)
    return f.where(source < 0, f.zeros_like(x), sent)


@default_body("collective_broadcast")
def _collective_broadcast(f: Function, x: Value, *, source: int, replicas: int = 1) -> Value:
    return x if replicas == 1 else f.all_gather(x[None], replicas=replicas)[source]
