"""Shrinks a recipe for as long as it still fails.

Each try costs a compilation, or a whole timeout. Hypothesis would need thousands, as it cannot
know the edit that does the most: putting the value that an op gives in place of the op.
"""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from compute_api.dtypes import HostArray
from conformance_tests import catalogue
from conformance_tests.choices import UnfitError
from conformance_tests.fuzzing.recipes import Input, Recipe, Step
from reference_backend import ReferenceBackend


def shrink(recipe: Recipe, fails: Callable[[Recipe], bool], seconds: float) -> Recipe:
    """The smallest recipe that `fails` among those found within `seconds`."""
    deadline, cost = time.monotonic() + seconds, _cost(recipe)
    edits = [_one_step, _one_output, _cuts, _bypasses, _unwrapped]
    edits += [_crops, _plainer_steps, _plainer_inputs]
    unchanged = 0
    while unchanged < len(edits):
        for candidate in map(Recipe.pruned, edits[0](recipe)):
            if time.monotonic() > deadline:
                return recipe
            try:
                smaller = _cost(candidate)
            except UnfitError:
                continue
            if smaller < cost and fails(candidate):
                recipe, cost, unchanged = candidate, smaller, 0
                break
        else:
            edits.append(edits.pop(0))
            unchanged += 1
    return recipe


def _cost(recipe: Recipe) -> tuple[int, ...]:
    program, _ = recipe.build()
    arrays = [given.array for given in recipe.inputs.values()]
    return (
        sum(node.op != "constant" for node in program.walk()),
        len(recipe.steps),
        len(recipe.outputs),
        sum(x.size + x.ndim for x in arrays),
        sum(step.seed != 0 for step in recipe.steps),
        sum(given.is_constant for given in recipe.inputs.values()),
        sum(x.tobytes() != np.ones_like(x).tobytes() for x in arrays),
    )


def _results(recipe: Recipe) -> list[str]:
    return [name for step in recipe.steps for name in step.results if name not in recipe.inputs]


def _values(recipe: Recipe) -> dict[str, Input]:
    """Each result as the reference gives it: a constant, if all that it comes from is."""
    constants = {name for name, given in recipe.inputs.items() if given.is_constant}
    for step in recipe.steps:
        constants.update(step.results if constants.issuperset(step.operands) else ())
    names = _results(recipe)
    try:
        program, arguments = replace(recipe, outputs=tuple(names)).build()
    except UnfitError:  # A plainer step may have fewer results than it has names.
        return {}
    arrays = map(np.array, ReferenceBackend().compile(program)(*arguments))
    return {name: Input(x, name in constants) for name, x in zip(names, arrays, strict=True)}


def _one_output(recipe: Recipe) -> Iterator[Recipe]:
    outputs, half = recipe.outputs, len(recipe.outputs) // 2
    choices = [outputs[:half], outputs[half:], *[(name,) for name in _results(recipe)]]
    choices += [outputs[:i] + outputs[i + 1 :] for i in range(len(outputs))]
    return (replace(recipe, outputs=chosen) for chosen in dict.fromkeys(choices) if chosen)


def _one_step(recipe: Recipe) -> Iterator[Recipe]:
    known = {**recipe.inputs, **_values(recipe)}
    for step in recipe.steps:
        inputs = {name: given for name, given in known.items() if name in step.operands}
        yield replace(recipe, inputs=inputs, steps=(step,), outputs=step.results)


def _cuts(recipe: Recipe) -> Iterator[Recipe]:
    """Makes a result an input."""
    for name, given in reversed(_values(recipe).items()):
        if name not in recipe.outputs:
            yield replace(recipe, inputs={**recipe.inputs, name: given})


def _bypasses(recipe: Recipe) -> Iterator[Recipe]:
    """Passes on an operand of a step in place of its result."""
    for skipped in recipe.steps:
        for operand in dict.fromkeys(skipped.operands):
            swap = dict.fromkeys(skipped.results, operand)
            steps = [
                step._replace(operands=tuple(swap.get(name, name) for name in step.operands))
                for step in recipe.steps
            ]
            outputs = tuple(swap.get(name, name) for name in recipe.outputs)
            yield replace(recipe, steps=tuple(steps), outputs=outputs)


def _unwrapped(recipe: Recipe) -> Iterator[Recipe]:
    """Puts one or two of the ops from inside a region in place of the step that holds it."""
    regions = [region for node in recipe.build()[0].nodes for region in node.regions]
    nodes = [node for region in regions for node in region.program.walk()]
    ops = [node.op for node in nodes if node.op in catalogue.usages()]
    runs = dict.fromkeys(tuple(ops[i : i + n]) for n in (1, 2) for i in range(len(ops)))
    for i, step in enumerate(recipe.steps):
        if catalogue.family_of(step.op) != "control":
            continue
        for run, other in itertools.product(runs, dict.fromkeys(step.operands)):
            first, last = step.operands[0], step.results[0]
            names = [first, last] if len(run) == 1 else [first, f"before {last}", last]
            inner = [Step(op, 0, (names[j], other), (names[j + 1],)) for j, op in enumerate(run)]
            yield replace(recipe, steps=(*recipe.steps[:i], *inner, *recipe.steps[i + 1 :]))


def _crops(recipe: Recipe) -> Iterator[Recipe]:
    """Shortens all axes of one size alike, so that the inputs stay lined up."""

    def changed(change: Callable[..., HostArray], *how: object) -> Recipe:
        inputs = {
            name: given._replace(array=np.array(change(given.array, *how)))
            for name, given in recipe.inputs.items()
        }
        return replace(recipe, inputs=inputs)

    def crop(x: HostArray, size: int, kept: slice) -> HostArray:
        return x[tuple(kept if n == size else slice(None) for n in x.shape)]

    sizes = {n for given in recipe.inputs.values() for n in given.array.shape if n > 1}
    for size in sorted(sizes, reverse=True):
        for count in sorted({1, 2, size // 16, size // 2, size - size // 4} - {0, size}):
            yield changed(crop, size, slice(count))
            yield changed(crop, size, slice(-count, None))
    yield changed(np.squeeze)
    yield changed(np.ravel)


def _plainer_steps(recipe: Recipe) -> Iterator[Recipe]:
    for i, step in enumerate(recipe.steps):
        steps = (*recipe.steps[:i], step._replace(seed=0), *recipe.steps[i + 1 :])
        yield replace(recipe, steps=steps)


def _plainer_inputs(recipe: Recipe) -> Iterator[Recipe]:
    for name, (array, is_constant) in recipe.inputs.items():
        for plainer in (Input(array), Input(np.ones_like(array), is_constant)):
            yield replace(recipe, inputs={**recipe.inputs, name: plainer})
