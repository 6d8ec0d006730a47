"""Runs a program that has named axes, by compiling it for the sizes of each call."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from compute_api import host
from compute_api.binding import bind_sizes, describe_sizes, with_sizes
from compute_api.buffer import Buffer
from compute_api.builder import Builder
from compute_api.checks import as_int
from compute_api.errors import ArgumentError, ComputeError
from compute_api.executable import Executable
from compute_api.program import Program, Var
from compute_api.shapes import Dims, Shape

if TYPE_CHECKING:
    from compute_api.backend import Backend

MAX_SPECIALISATIONS = 256


def for_any_sizes(
    backend: Backend,
    program: Program,
    compile_fixed: Callable[[Program], Executable],
    *,
    replicated: bool = False,
) -> Executable:
    """`compile_fixed` takes a program whose sizes are all numbers.

    If `replicated`, what it gives takes a sequence of arrays for each parameter.
    """
    if not program.named_axes:
        return compile_fixed(program)
    return SpecialisingExecutable(backend, program, compile_fixed, replicated)


def specialise(program: Program, sizes: Mapping[str, int]) -> Program:
    """`program`, with `sizes` for its named axes."""
    sizes = _checked_sizes(program, sizes)
    f = Builder(program.name)
    values = [f.parameter(var.name, with_sizes(var.shape, sizes)) for var in program.parameters]
    try:
        return f.build(*program.replay_with(f, values, sizes))
    except ComputeError as error:
        error.operands = [*error.operands, ("with", describe_sizes(sizes))]
        raise


def _checked_sizes(program: Program, sizes: Mapping[str, int]) -> dict[str, int]:
    if sizes.keys() != program.named_axes:
        raise ArgumentError(
            f"{program.name}: got sizes for {sorted(sizes)}; "
            f"expected one for each named axis, {sorted(program.named_axes)}"
        )
    return {name: as_int(name, size, least=0) for name, size in sizes.items()}


@dataclass(slots=True)
class _Entry:
    executable: Executable
    last_used: int


class SpecialisingExecutable(Executable):
    """Compiles for each new set of sizes, and keeps the executables that were used last."""

    why_not_cached = "it has named axes; ask its specialised(...) executables"

    def __init__(
        self,
        backend: Backend,
        program: Program,
        compile_fixed: Callable[[Program], Executable],
        replicated: bool,
    ) -> None:
        self.backend, self.program = backend, program
        self._compile_fixed, self._replicated = compile_fixed, replicated
        self._named = {i: var for i, var in enumerate(program.parameters) if var.shape.names}
        self._count = len(program.parameters)
        self._clock = itertools.count()
        # Both are keyed by the sizes of the arguments that have named axes.
        self._entries: dict[tuple[Dims, ...], _Entry] = {}
        self._compiling: dict[tuple[Dims, ...], threading.Lock] = {}
        self._lock = threading.Lock()  # For changes to those two. It is never held for long.

    def __call__(self, *arguments: Any) -> Any:
        # The whole call takes a few microseconds, so a known size takes no lock and no helper.
        if len(arguments) != self._count:
            self.program.check_argument_count(len(arguments))
        key = []
        for index in self._named:
            x = arguments[index]
            if type(x) is Buffer:
                key.append(x.shape.dims)
            elif type(x) is np.ndarray:
                key.append(x.shape)
            else:
                key.append(self._shape_of(self._named[index], x).dims)
        entry = self._entries.get(tuple(key))
        if entry is None:
            entry = self._entry_for(self._sizes_in(arguments))
        entry.last_used = next(self._clock)
        return entry.executable(*arguments)

    def specialised(self, /, **sizes: int) -> Executable:
        """The executable that calls with these sizes use. It is compiled now, if need be."""
        entry = self._entry_for(_checked_sizes(self.program, sizes))
        entry.last_used = next(self._clock)
        return entry.executable

    def _sizes_in(self, arguments: Sequence[Any]) -> dict[str, int]:
        shapes = {var: self._shape_of(var, arguments[i]) for i, var in self._named.items()}
        return bind_sizes(self.program, shapes)

    def _shape_of(self, parameter: Var, x: Any) -> Shape:
        try:
            if self._replicated:
                if not (isinstance(x, (tuple, list)) and x):
                    raise ArgumentError(f"got {x!r:.40}; expected a list, one for each replica")
                x = x[0]
            if isinstance(x, Buffer):
                return x.shape
            array = host.as_array(x, parameter.shape.dtype if host.is_untyped(x) else None)
        except ComputeError as error:
            where = f"{self.program.name}: parameter {parameter.name!r}"
            raise type(error)(f"{where} expects {parameter.shape}: {error}") from None
        return Shape(array.dtype, array.shape)

    def _entry_for(self, sizes: Mapping[str, int]) -> _Entry:
        """Threads that want the same sizes wait for one compilation. No others wait."""
        key = tuple(with_sizes(var.shape, sizes).dims for var in self._named.values())
        with self._lock:
            turn = self._compiling.setdefault(key, threading.Lock())
        with turn:
            try:
                return self._entries.get(key) or self._compile(key, sizes)
            finally:
                with self._lock:
                    self._compiling.pop(key, None)

    def _compile(self, key: tuple[Dims, ...], sizes: Mapping[str, int]) -> _Entry:
        entry = _Entry(self._compile_fixed(specialise(self.program, sizes)), next(self._clock))
        with self._lock:
            entries = self._entries
            entries[key] = entry
            if len(entries) > MAX_SPECIALISATIONS:
                del entries[min(entries, key=lambda other: entries[other].last_used)]
        return entry
