"""Draws many uses of one op, and keeps those that differ most."""

import functools
import itertools
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests import catalogue
from conformance_tests.choices import Choices, Dice, Need, UnfitError
from conformance_tests.drawn.fills import FILLS, LATE_FILLS, Fill, fillings
from conformance_tests.inputs import RAGGED
from conformance_tests.records import Case

_HUGE = (1 << 17) + 63  # Past what 16 bits can count.
_DRAWS_FOR_EACH_KEPT = 6
_MOST_DRAWS = 200

Layout = tuple[list[int], int | None]
"""The sizes of the first operand, and that of each new axis if they are all to be the same."""


def _small(dice: Dice, ranks: range) -> Layout:
    """Equal sizes let a kernel mix up two axes, and still return the right shape."""
    rank = _rank(dice, ranks, (1, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7))
    if dice.chance(0.6):
        size = 2 if rank > 4 else dice.between(3, 5) if rank > 2 else dice.pick((3, 4, 8, 16))
        return [size] * rank, size
    sizes = (1, 2, 2, 3) if rank > 4 else (1, 2, 3, 4, 5, 7, 9) if rank > 2 else (1, 6, 15, 17, 33)
    return [dice.pick(sizes) for _ in range(rank)], None


def _large(dice: Dice, ranks: range) -> Layout:
    rank = _rank(dice, ranks, (0, 1, 2, 2, 2, 3, 3, 4, 7))
    leading = dice.pick(([RAGGED], [RAGGED], [67, 131], [64, 64], [1031, 5], [131, 259], []))
    rest = [dice.pick((1, 2, 3)) for _ in range(rank)]
    return dice.shuffled([*leading, *rest][:rank]), None if leading and rank else RAGGED


def _huge(dice: Dice, ranks: range) -> Layout:
    return dice.shuffled([_HUGE, *[1] * (_rank(dice, ranks, (1,)) - 1)]), 9


def _rank(dice: Dice, ranks: range, wanted: Sequence[int]) -> int:
    return min(max(dice.pick(wanted), ranks[0]), ranks[-1])


class Scheme(NamedTuple):
    """A kind of size, and how many uses of it are kept."""

    layout: Callable[[Dice, range], Layout]
    most: int
    usual: int
    """How many of them a run of the default depth takes."""
    most_for_others: int
    elements: range
    """What the size of the largest array must be in."""
    fills: Sequence[Fill] = FILLS


SCHEMES = {
    "small": Scheme(_small, most=32, usual=8, most_for_others=2, elements=range(2**16)),
    "large": Scheme(_large, most=14, usual=2, most_for_others=1, elements=range(4096, 2**16)),
    "huge": Scheme(
        _huge, most=3, usual=1, most_for_others=0, elements=range(4096, 2**18), fills=LATE_FILLS
    ),
}


class _Choices(Choices):
    chains_roundings = False
    model_share = 0
    new_size: int | None = None

    def size(self) -> int:
        drawn = super().size()
        return self.new_size or drawn


class Use(NamedTuple):
    """One use of `op`, whose attributes follow from `seed`."""

    op: str
    seed: int
    new_size: int | None
    operands: Sequence[Need]
    fills: Sequence[Fill]

    def add(self, f: ca.Function, first: ca.Value, supply: Callable[[Need], ca.Value]) -> Any:
        """Adds the op, which asks `supply` for its other operands."""
        choices = _Choices(f, self.op, self.seed, _dtypes_beside(self.op, first.dtype), supply)
        choices.new_size = self.new_size
        return catalogue.usages()[self.op].results(choices, first)

    def call(self, f: ca.Function, first: ca.Value, *others: ca.Value) -> Any:
        """Adds the op on these operands."""
        left = iter(others)
        return self.add(f, first, lambda need: next(left))

    def inputs(self) -> Iterator[list[HostArray]]:
        """Several sets of operands."""
        return fillings(self.operands, self.seed, self.fills)

    def case(self, name: str) -> Case:
        """The case that runs this use on each set."""
        return Case(
            name,
            self.call,
            next(self.inputs()),
            more_inputs=lambda: itertools.islice(self.inputs(), 1, None),
        )


def varied_uses(op: str, dtype: ca.DType, scheme: str) -> Iterator[Use]:
    """Each use in turn has the most pairs of traits that none before it has.

    The pool that it is chosen from grows as they are taken, so the first few come quickly.
    """
    draws = filter(None, (_draw(op, dtype, scheme, index) for index in range(_MOST_DRAWS)))
    pool: list[tuple[Use, set[Hashable]]] = []
    seen: set[Hashable] = set()
    while pool := [*pool, *itertools.islice(draws, _DRAWS_FOR_EACH_KEPT if pool else 1)]:
        use, traits = max(pool, key=lambda drawn: len(drawn[1] - seen))
        if traits <= seen:
            return
        seen |= traits
        yield use


@functools.lru_cache(_MOST_DRAWS)  # The cases with constants start from the same draws.
def _draw(op: str, dtype: ca.DType, scheme: str, index: int) -> tuple[Use, set[Hashable]] | None:
    dice, f = Dice(zlib.crc32(f"{op} {dtype} {scheme} {index}".encode())), ca.Builder()
    dims, new_size = SCHEMES[scheme].layout(dice, catalogue.usages()[op].ranks)
    operands: list[Need] = []

    def supply(need: Need) -> ca.Value:
        shape = need.shape
        if need.broadcasts and dice.chance(0.4):
            shape = shape.with_dims([n if dice.chance() else 1 for n in shape.dims])
        operands.append(Need(shape, span=need.span))
        return f.parameter(f"x{len(operands)}", shape)

    use = Use(op, dice.seed(), new_size, operands, SCHEMES[scheme].fills)
    try:
        program = f.build(use.add(f, supply(Need(ca.Shape(dtype, dims))), supply))
    except UnfitError:
        return None
    variables = [*program.parameters, *[var for node in program.nodes for var in node.results]]
    if max(var.shape.size for var in variables) not in SCHEMES[scheme].elements:
        return None
    if not all(var.shape.size for var in program.outputs):
        return None
    traits = {*_traits(program, op), ("equal sizes", bool(new_size)), ("rank", min(len(dims), 5))}
    if scheme != "small" and dims:
        traits |= {("longest", _place(dims.index(max(dims)), len(dims))), ("length", max(dims))}
        for i, var in enumerate([*program.parameters[1:3], program.outputs[0]]):
            ends = var.shape.dims[:1] + var.shape.dims[-1:]
            traits.add((f"long ends {i}", tuple(size > 128 for size in ends)))
    return use, {frozenset(pair) for pair in itertools.combinations(traits, 2)}


def _traits(program: ca.Program, op: str) -> Iterator[tuple[str, Hashable]]:
    """What sets a use apart: each attribute in outline, and all of its switches together."""
    for node in [node for node in program.nodes if node.op == op] or program.nodes:
        shape = (node.operands or node.results)[0].shape
        yield "operands", tuple((x.shape.dtype, x.shape == shape) for x in node.operands)
        yield "switches", tuple(x for x in node.attributes.values() if isinstance(x, (bool, str)))
        for name, item in node.attributes.items():
            if name == "axis" or name.endswith("_axis"):
                yield name, _place(item, shape.rank)
                yield f"{name} is longest", shape.dims[item] == max(shape.dims)
            else:
                yield from ((name, trait) for trait in _outline(item))
                if name == "axes" and item and shape.rank > max(item):
                    yield (
                        name,
                        ("ends", _place(min(item), shape.rank), _place(max(item), shape.rank)),
                    )
                    yield name, ("gaps", max(item) - min(item) >= len(item), max(item) > 4)


def _outline(item: object) -> Iterator[Hashable]:
    if isinstance(item, ca.Region):
        yield from (node.op for node in item.program.nodes[-1:])
    elif not isinstance(item, tuple):
        yield min(item, 8) if type(item) is int else str(getattr(item, "dtype", item))[:20]
    elif all(type(n) is int for n in item):
        order = tuple(sorted(range(len(item)), key=item.__getitem__))
        yield "order", min(len(item), 3), order == tuple(sorted(order)), len(set(item)) > 1
        yield "undoes itself", all(order[n] == i for i, n in enumerate(order))
        yield from (("end", i, max(-1, min(n, 2))) for i, n in enumerate(item[:1] + item[-1:]))
    else:
        for i, entry in enumerate(item[:1] + item[-1:]):
            yield from ((i, trait) for trait in _outline(entry))


def _place(axis: int, rank: int) -> str:
    return "last" if axis == rank - 1 else "first" if axis == 0 else "middle"


@functools.cache
def _dtypes_beside(op: str, dtype: ca.DType) -> dtypes.DTypes:
    """What other operands may be. A backend that stores few dtypes should not miss these cases."""
    if op in ("bitcast", "convert", "promote"):
        return dtypes.ALL
    return frozenset({dtype, dtypes.int32, dtypes.accumulator(dtype)})
