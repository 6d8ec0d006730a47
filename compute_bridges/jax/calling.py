"""Compiles one signature, and calls it."""

import itertools
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax

import compute_api as ca
from compute_bridges.jax import arrays


class Traced(NamedTuple):
    """A function, for one signature."""

    program: ca.Program
    closed: Any
    """The closed jaxpr."""
    result_tree: Any
    donated: Sequence[bool]
    """For each of the program's parameters."""


def caller(
    backend: ca.Backend, traced: Traced, like: Sequence[Any]
) -> Callable[[Sequence[Any]], Any]:
    """A function from the leaves of the arguments to the results."""
    program, closed, tree, donated = traced
    usable = _usable_donations(program, donated)
    executable = backend.compile(program, donate=usable)
    count, avals = len(closed.consts), [*map(jax.typeof, closed.consts), *closed.in_avals]
    readers = [
        arrays.reader(backend, x, aval, var.shape)
        for x, aval, var in zip([*closed.consts, *like], avals, program.parameters, strict=True)
    ]
    refs = [i for i, aval in enumerate(avals) if isinstance(aval, jax.ref.AbstractRef)]
    fixed = min([count, *refs])  # A ref that it closes over must be read at each call.
    consts = [arrays.kept(backend, x) for x in map(operator.call, readers, closed.consts[:fixed])]
    readers, writers = readers[fixed:], [arrays.writer(backend, aval) for aval in closed.out_avals]
    ref_writers = [arrays.writer(backend, avals[i].inner_aval) for i in refs]
    spent = [
        i
        for i, x in enumerate(like)
        if program.parameters[count + i].name in usable and isinstance(x, jax.Array)
    ]

    def call(leaves: Sequence[Any]) -> Any:
        inputs = [*closed.consts[fixed:], *leaves] if refs else leaves
        results = executable(*consts, *map(operator.call, readers, inputs))
        if refs:
            for i, write, result in zip(refs, ref_writers, results[len(writers) :], strict=True):
                inputs[i - fixed][...] = write(result)
        for i in spent:  # XLA has taken it already. A program should not pass only elsewhere.
            if not leaves[i].is_deleted():
                leaves[i].delete()
        return tree.unflatten(map(operator.call, writers, results))

    return call


def _usable_donations(program: ca.Program, donated: Sequence[bool]) -> list[str]:
    """As in JAX, a donation that no result can take is only a warning."""
    free, usable = [var.shape for var in program.outputs], []
    for var in itertools.compress(program.parameters, donated):
        if var.shape in free:
            free.remove(var.shape)
            usable.append(var.name)
        else:
            warnings.warn(
                f"{program.name}: no result can take the donated {var.shape}", stacklevel=5
            )
    return usable
