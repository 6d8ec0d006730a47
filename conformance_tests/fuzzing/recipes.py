"""A program and its inputs as plain data, which can be pickled and taken apart."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import compute_api as ca
from compute_api.dtypes import DTypes, HostArray
from conformance_tests import catalogue
from conformance_tests.choices import Choices, Need, UnfitError


class Input(NamedTuple):
    """An array, which the program takes as a parameter or holds as a constant."""

    array: HostArray
    is_constant: bool = False


class Step(NamedTuple):
    """One use of `op`. Its attributes follow from `seed` and the shape of its first operand."""

    op: str
    seed: int
    operands: tuple[str, ...]
    results: tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    """Each name is that of an input or, failing that, of a result of a step."""

    inputs: Mapping[str, Input]
    steps: tuple[Step, ...]
    outputs: tuple[str, ...]
    stored: DTypes
    """The dtypes that the steps may choose from."""

    def pruned(self) -> "Recipe":
        """Without the steps and inputs that no output needs."""
        needed, steps = set(self.outputs), []
        for step in reversed(self.steps):
            if any(name in needed and name not in self.inputs for name in step.results):
                needed.update(step.operands)
                steps.append(step)
        inputs = {name: given for name, given in self.inputs.items() if name in needed}
        return replace(self, inputs=inputs, steps=tuple(steps[::-1]))

    def build(self) -> tuple[ca.Program, list[HostArray]]:
        """The program and its arguments. Raises `UnfitError` if an edit has left it invalid."""
        return _Assembly(self).finish()


class _Assembly:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._f = recipe, ca.Builder("fuzzed")
        self._results: dict[str, ca.Value] = {}
        self._inputs: dict[tuple[str, tuple[int, ...]], ca.Value] = {}
        self._arguments: list[HostArray] = []

    def finish(self) -> tuple[ca.Program, list[HostArray]]:
        for step in self._recipe.steps:
            c = Choices(self._f, step.op, step.seed, self._recipe.stored, self._supplier(step))
            results = catalogue.usages()[step.op].results(c, self._value(step.operands[0]))
            self._results.update(zip(step.results, results, strict=False))
        return self._f.build(*map(self._value, self._recipe.outputs)), self._arguments

    def _supplier(self, step: Step) -> Callable[[Need], ca.Value]:
        names = list(step.operands[:0:-1])

        def supply(need: Need) -> ca.Value:
            if not names or not need.is_met_by((x := self._value(names.pop(), need)).shape):
                raise UnfitError
            return x

        return supply

    def _value(self, name: str, need: Need | None = None) -> ca.Value:
        if name not in self._recipe.inputs:
            if name not in self._results:
                raise UnfitError
            return self._results[name]
        array, is_constant = self._recipe.inputs[name]
        if need and not need.is_met_by(ca.Shape(array.dtype, array.shape)):
            array = np.resize(array, need.shape.dims)  # It follows a first operand that has shrunk.
        if (name, array.shape) not in self._inputs:
            self._inputs[name, array.shape] = self._declare(array, is_constant)
        return self._inputs[name, array.shape]

    def _declare(self, array: HostArray, is_constant: bool) -> ca.Value:
        if is_constant:
            return self._f.constant(array)
        self._arguments.append(array)
        return self._f.parameter(f"x{len(self._arguments) - 1}", ca.Shape(array.dtype, array.shape))
