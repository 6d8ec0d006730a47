"""Grows a recipe from a plan, one valid step at a time."""

import contextlib
import functools
import math
import zlib
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, DTypes
from conformance_tests import catalogue
from conformance_tests.choices import Choices, Dice, Need, UnfitError
from conformance_tests.fuzzing.affinities import COMMON, SEQUELS
from conformance_tests.fuzzing.arrays import FILLS, SCALES, draw_array, draw_dims
from conformance_tests.fuzzing.recipes import Input, Recipe, Step

Supported: TypeAlias = Mapping[str, DTypes]
"""For each op, the dtypes that the backend runs it on."""

_MOST_ELEMENTS = 1 << 18
_HIGHEST_RANK = 8
# These keep a shape, and so can stand between an input and the op that asked for it.
_FEEDERS = ("add", "mul", "div", "neg", "exp", "sqrt", "maximum", "reverse", "full_like", "iota")
_LIKELY_DTYPES = (dtypes.float32,) * 9 + (dtypes.bfloat16, dtypes.float16, dtypes.float64) * 2


def generate(plan: Sequence[bytes], supported: Supported) -> Recipe:
    """A recipe with about one step for each item of `plan`."""
    # Hypothesis draws many plans that differ in one item. Salted, they are not the same ops again.
    salt = zlib.crc32(b"".join(plan))
    growth = _Growth(Dice(salt), supported)
    for item in plan:
        growth.grow(Dice(int.from_bytes(item) ^ salt))
    return growth.finish()


@functools.cache
def _families() -> list[list[str]]:
    """The ops of each family that can be fuzzed."""
    families = ([r.op for r in family if r.usage] for family in catalogue.families().values())
    return list(filter(None, families))


class _Growth:
    """Each program keeps to a few ops, dtypes and fills, so that like meets like."""

    def __init__(self, dice: Dice, supported: Supported) -> None:
        self._dice, self._supported, self._stored = dice, supported, supported["parameter"]
        self._f = ca.Builder()
        self._values: dict[str, ca.Value] = {}
        self._inputs: dict[str, Input] = {}
        self._steps: list[Step] = []
        self._scale, self._dtype = dice.pick(SCALES), dice.pick(_LIKELY_DTYPES + dtypes.ORDERED)
        self._fills = [dice.pick(FILLS[:4]), dice.pick(FILLS)]
        self._constant_share = dice.pick((0, 0.2, 0.5, 0.5, 1))
        families = [dice.pick(_families()) for _ in range(2)]
        few = [dice.pick(ops) for ops in (*families, COMMON, COMMON, COMMON)]
        every_op = list(catalogue.usages())
        self._menus = [few] if dice.chance(0.3) else [COMMON, COMMON, every_op, *families]

    def grow(self, dice: Dice) -> None:
        for _ in range(8):
            sequels = SEQUELS.get(self._steps[-1].op) if self._steps else None
            op = dice.pick(sequels if sequels and dice.chance(0.4) else dice.pick(self._menus))
            with contextlib.suppress(UnfitError):
                self._add_step(op, self._first_operand(op))
                return

    def finish(self) -> Recipe:
        # A value that is an output cannot be fused away, so in most programs only the ends are.
        used = {name for step in self._steps for name in step.operands}
        share = self._dice.pick((0, 0, 0.3))
        results = [name for step in self._steps for name in step.results]
        outputs = [name for name in results if name not in used or self._dice.chance(share)]
        return Recipe(self._inputs, tuple(self._steps), tuple(outputs), self._stored).pruned()

    def _first_operand(self, op: str) -> str:
        dice, allowed, ranks = self._dice, self._supported[op], catalogue.usages()[op].ranks
        fitting = [n for n, x in self._values.items() if x.dtype in allowed and x.rank in ranks]
        if fitting and dice.chance(0.95):
            return fitting[-1] if dice.chance(0.7) else dice.pick(fitting)
        if self._dtype not in allowed and self._steps and dice.chance(0.7):
            raise UnfitError  # An op that carries on from the others is worth more.
        dtype = self._dtype if self._dtype in allowed else dice.pick(dtypes.in_order(allowed))
        return self._add_input(dtype, draw_dims(dice, self._scale, ranks))

    def _add_step(self, op: str, first: str) -> str:
        operands, seed = [first], self._dice.seed()

        def supply(need: Need) -> ca.Value:
            operands.append(self._operand(need))
            return self._values[operands[-1]]

        c = Choices(self._f, op, seed, self._stored, supply)
        results = catalogue.usages()[op].results(c, self._values[first])
        for x in results:
            self._check(x.dtype, x.dims)
        names = tuple(map(self._named, results))
        self._steps.append(Step(op, seed, tuple(operands), names))
        return names[0]

    def _operand(self, need: Need) -> str:
        dice, dtype, dims = self._dice, need.shape.dtype, list(need.shape.dims)
        fitting = [name for name, x in self._values.items() if need.is_met_by(x.shape)]
        if fitting and dice.chance(0.2 if need.span else 0.45):
            return dice.pick(fitting)
        if need.broadcasts:
            dims = dice.pick((dims, dims, [], [], [n if dice.chance() else 1 for n in dims]))
        name, feeder = self._add_input(dtype, dims, need.span), dice.pick(_FEEDERS)
        if dtype in self._supported[feeder] and dice.chance(0.2):
            with contextlib.suppress(UnfitError):
                return self._add_step(feeder, name)
        return name

    def _add_input(
        self, dtype: DType, dims: list[int], span: tuple[float, float] | None = None
    ) -> str:
        self._check(dtype, dims)
        dice = self._dice
        fill = "uniform" if not dims and dice.chance() else dice.pick(self._fills)
        array = draw_array(dice, dtype, dims, fill, span)
        name = self._named(self._f.parameter(f"x{len(self._values)}", ca.Shape(dtype, tuple(dims))))
        self._inputs[name] = Input(array, dice.chance(self._constant_share))
        return name

    def _check(self, dtype: DType, dims: Sequence[int]) -> None:
        is_too_big = math.prod(filter(None, dims)) > _MOST_ELEMENTS or len(dims) > _HIGHEST_RANK
        if is_too_big or dtype not in self._stored:
            raise UnfitError

    def _named(self, x: ca.Value) -> str:
        name = f"v{len(self._values)}"
        self._values[name] = x
        return name
