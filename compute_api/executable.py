"""`Executable`: a compiled program."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from compute_api import host
from compute_api.buffer import Buffer
from compute_api.checks import as_tuple
from compute_api.dtypes import HostArray
from compute_api.errors import ArgumentError, ComputeError, ExecutionError, ScopeError, ShapeError
from compute_api.program import Program, Var
from compute_api.shapes import Shape

if TYPE_CHECKING:
    from compute_api.backend import Backend


class Executable:
    """Call it with a buffer or a host array for each parameter. It returns a tuple of buffers."""

    __slots__ = ("_donated", "_keys", "_result_shapes", "_run", "backend", "program")
    cached: bool = False
    """Whether it was loaded from a cache, and not compiled."""
    why_not_cached: str | None = "its backend keeps no cache of such programs"

    def __init__(
        self,
        backend: Backend,
        program: Program,
        run: Callable[..., Sequence[Any]],
        donated: Sequence[int] = (),
    ) -> None:
        """`run` maps the backend's own arrays for the parameters to those for the outputs."""
        self.backend = backend
        self.program = program
        self._run = run
        self._donated = tuple(donated)
        self._keys = [var.shape.key for var in program.parameters]
        self._result_shapes = [var.shape for var in program.outputs]

    def __call__(self, *arguments: Any) -> tuple[Buffer, ...]:
        # The whole call takes a few microseconds, so the usual case makes no Python calls.
        backend, keys = self.backend, self._keys
        if len(arguments) != len(keys):
            self.program.check_argument_count(len(arguments))
        arrays = []
        index = 0
        for x in arguments:
            if (
                type(x) is Buffer
                and x.backend is backend
                and x.shape.key == keys[index]
                and x._array is not None
            ):
                arrays.append(x._array)
            else:
                arrays.append(self._device_array(index, x))
            index += 1  # noqa: SIM113
        if self._donated:
            self._take_donations(arguments, arrays)
        try:
            results = self._run(*arrays)
        except ComputeError:
            raise
        except Exception as error:
            raise ExecutionError(
                f"{self.program.name}: the {backend.name!r} backend failed: {error}"
            ) from error
        shapes = self._result_shapes
        if len(shapes) == 1:
            return (Buffer(backend, results[0], shapes[0]),)
        return tuple([Buffer(backend, *pair) for pair in zip(results, shapes, strict=True)])

    def specialised(self, /, **sizes: int) -> Executable:
        """The executable that calls with these sizes of the named axes use."""
        if sizes:
            raise ArgumentError(
                f"{self.program.name}: got sizes for {sorted(sizes)}, but it has no named axes"
            )
        return self

    def _device_array(self, index: int, x: Any) -> Any:
        parameter = self.program.parameters[index]
        if not isinstance(x, Buffer):
            array = self._host_array(parameter, x)
            if index in self._donated:
                return self.backend.to_device(host.private_copy(array))
            return self.backend.lend(array)
        where = f"{self.program.name}: parameter {parameter.name!r}"
        if x.backend.memory != self.backend.memory:
            raise ScopeError(
                f"{where} got a buffer of another backend, {x.backend}; expected one of "
                f"{self.backend} (copy it with backend.buffer)"
            )
        if x.donated:
            raise ScopeError(f"{where} got a buffer that was donated; use the result of that call")
        self.program.check_argument(parameter, x.shape)
        return x._array

    def _host_array(self, parameter: Var, x: Any) -> HostArray:
        if type(x) is np.ndarray and (x.dtype, x.shape) == parameter.shape.key:
            return x
        try:
            array = host.as_array(x, parameter.shape.dtype if host.is_untyped(x) else None)
        except ComputeError as error:
            where = f"{self.program.name}: parameter {parameter.name!r}"
            raise type(error)(f"{where} expects {parameter.shape}: {error}") from None
        self.program.check_argument(parameter, Shape(array.dtype, array.shape))
        return array

    def _take_donations(self, arguments: Sequence[Any], arrays: list[Any]) -> None:
        given = {i: arguments[i] for i in self._donated if isinstance(arguments[i], Buffer)}
        identities = list(map(id, arguments))
        for index, buffer in given.items():
            if identities.count(id(buffer)) > 1:
                raise ScopeError(
                    f"{self.program.name}: the buffer donated to parameter "
                    f"{self.program.parameters[index].name!r} is passed twice; expected it once"
                )
        for index, buffer in given.items():
            if buffer._shared:  # A view of it must not change, so a copy is given up instead.
                arrays[index] = self.backend.copy(buffer._array)
        for buffer in given.values():
            buffer._array = None

    def __repr__(self) -> str:
        return f"<Executable {self.program.name!r} on {self.backend}>"


def donated_positions(program: Program, donate: str | Iterable[str]) -> tuple[int, ...]:
    """The positions of the parameters named in `donate`. Each needs a result of its own shape."""
    names = [var.name for var in program.parameters]
    free = [var.shape for var in program.outputs]
    given = [donate] if isinstance(donate, str) else donate
    given = list(given) if isinstance(given, set) else as_tuple("donate", given)
    for name in given:
        if name not in names:
            raise ArgumentError(f"{program.name}: cannot donate {name!r}; expected one of {names}")
    positions = tuple(sorted({names.index(name) for name in given}))
    for var in (program.parameters[position] for position in positions):
        if var.shape not in free:
            results = ", ".join(str(output.shape) for output in program.outputs)
            raise ShapeError(
                f"{program.name}: no result is left to take the donated {var.name!r}, "
                f"{var.shape}; the results are {results or 'none'}"
            )
        free.remove(var.shape)
    return positions
