"""The one function that XLA calls for every kernel, and the table that tells it which.

It speaks the C interface of XLA's FFI (`xla/ffi/api/c_api.h`), whose structures only ever grow at
their ends. Python and its lock have no part in a call.
"""

from __future__ import annotations

import ctypes
import functools
import mmap
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import compute_api as ca
from compute_api import host
from compute_api.dtypes import HostArray
from xla_backend.native import linking
from xla_backend.native.code import Code
from xla_backend.native.compiler import compiled, routine
from xla_backend.native.elf import Image
from xla_backend.native.jobs import share_out
from xla_backend.native.machine import Machine
from xla_backend.native.memory import Memory
from xla_backend.native.values import INT, LONG, POINTER, Index, Value

NATIVE = "native"
"""The op of a node that calls a kernel."""

# Places in XLA's structures, in words of 8 bytes.
_EXTENSION, _API, _CONTEXT, _OPERANDS, _RESULT_COUNT, _RESULTS, _ATTRIBUTES = 1, 2, 3, 9, 12, 14, 20
_DESTROY_ERROR, _SCHEDULE = 8, 17
_DATA, _RANK, _DIMS = 3, 4, 5
_METADATA_EXTENSION, _FFI_VERSION = 1, (0, 3)

_HUGE_PAGE = 1 << 21

_registered: set[str] = set()
_registering = threading.Lock()


class Launch(NamedTuple):
    """The code of a kernel, and how many threads share how many tasks."""

    text: str
    machine: Machine
    tasks: int
    workers: int

    def __repr__(self) -> str:
        return f"<{self.tasks} tasks>"


class Kernels(NamedTuple):
    """The machine code of a program. It can be pickled, for a process on the same machine."""

    rows: Sequence[tuple[Image, int, int]]
    """For each launch: its code, its tasks and its workers."""
    handler: str

    @classmethod
    def of(cls, launches: Sequence[Launch]) -> Kernels:
        rows = [(compiled(x.text, x.machine), x.tasks, x.workers) for x in launches]
        return cls(rows, ffi_target(launches[0].machine))

    def table(self) -> HostArray:
        """The first operand of every kernel call. A row is the start of a job.

        XLA uses an aligned array where it lies, and holds it until each call is over. The machine
        code lives for as long as this one's memory does.
        """
        rows = [(image.address, *counts) for image, *counts in self.rows]
        table = host.aligned_copy(np.array(rows, np.int64).view(np.uint32))
        weakref.finalize(table.base, len, self.rows).atexit = False
        return table

    def __reduce__(self) -> tuple[Any, ...]:
        called = {self.handler}.union(*[image.imports for image, _, _ in self.rows])
        rows = [(image.data, *counts) for image, *counts in self.rows]
        return _restored, (rows, self.handler, linking.routines_for(sorted(called)))


def _restored(
    rows: Sequence[tuple[bytes, int, int]], handler: str, routines: Mapping[str, bytes]
) -> Kernels:
    linking.define_all(routines)
    _register(handler)
    return Kernels([(linking.load(data), tasks, workers) for data, tasks, workers in rows], handler)


def table_shape(launches: Sequence[Launch]) -> ca.Shape:
    return ca.Shape("uint32", (len(launches), 6))


def seeming_costly(table: jax.Array) -> jax.Array:
    """`table`, by way of some thousands of operations.

    XLA counts a kernel call as none, and runs a program with few on the caller's thread.
    """
    zero: jax.Array = lax.optimization_barrier(np.uint32(0))
    return jnp.pad(table, [(0, 1000), (0, 0)]) ^ zero


def call_kernel(
    table: jax.Array,
    rows: Mapping[Launch, int],
    *operands: jax.Array,
    name: str,
    op: str,
    launch: Launch,
    shapes: Sequence[ca.Shape],
    scratch: int,
    over: int | None,
    cycles: int,
) -> Sequence[jax.Array]:
    """The lowering of a native node. Its workers' `scratch` floats are one more result.

    Its first result takes the memory of the operand at `over`, if there is one.
    """
    results = [jax.ShapeDtypeStruct(shape.dims, shape.dtype) for shape in shapes]
    results += [jax.ShapeDtypeStruct((launch.workers, scratch), np.float32)] * (scratch > 0)
    aliases = None if over is None else {over + 1: 0}
    call = jax.ffi.ffi_call(ffi_target(launch.machine), results, input_output_aliases=aliases)
    with jax.named_scope(name):
        return call(table, *operands, row=np.int64(rows[launch]))[: len(shapes)]


def ffi_target(machine: Machine) -> str:
    """The name that XLA knows the handler by."""
    _register(name := _handle(machine))
    return name


def _register(handler: str) -> None:
    with _registering:
        if handler not in _registered:
            address = ctypes.c_void_p(linking.address_of(handler))
            jax.ffi.register_ffi_target(handler, jax.ffi.pycapsule(address))
            _registered.add(handler)


def data_of(buffers: Value, position: Index, element: str) -> Memory:
    """The contents of a buffer in one of XLA's lists."""
    return Memory(buffers, POINTER).follow(position).follow(_DATA, element)


def dims_of(buffers: Value, position: Index) -> Memory:
    """Its sizes."""
    return Memory(buffers, POINTER).follow(position).follow(_DIMS, LONG)


@routine
def _handle(machine: Machine) -> Code:
    code = Code(machine, [POINTER], POINTER)
    frame = Memory(code.parameters[0], LONG)
    with code.when(frame.scalar(_EXTENSION).differs(0)):
        _answer_if_asked_for_version(code, frame.follow(_EXTENSION, LONG))
    _ask_for_huge_pages(code, frame)

    row = frame.follow(_ATTRIBUTES).follow(0).follow(1, LONG).scalar()
    launch = data_of(frame.follow(_OPERANDS).address, 0, LONG).at(3 * row)
    lists = frame.follow(_OPERANDS), frame.follow(_RESULTS)
    share_out(code, launch, *lists, functools.partial(_schedule, code, frame))
    return code


def _schedule(code: Code, frame: Memory, function: Value, argument: Value) -> Value:
    error = _call_xla(code, frame, _SCHEDULE, frame.scalar(_CONTEXT), function, argument)
    with code.when(error.differs(0)):
        _call_xla(code, frame, _DESTROY_ERROR, error)
    return error.equals(0)


def _call_xla(code: Code, frame: Memory, function: int, *fields: Index) -> Value:
    arguments = code.stack(LONG, 2 + len(fields))
    for place, item in enumerate([8 * (2 + len(fields)), 0, *fields]):
        arguments.store(place, item)
    return code.call(frame.follow(_API).follow(function).address, arguments)


def _answer_if_asked_for_version(code: Code, extension: Memory) -> None:
    with code.when(extension.at(1).of(INT).scalar().equals(_METADATA_EXTENSION)):
        metadata = extension.follow(3, LONG)
        major, minor = _FFI_VERSION
        for place, item in enumerate([24, 0, major | minor << 32, 0, 0], 1):
            metadata.store(place, item)
        code.leave(code.constant(0, POINTER))


def _ask_for_huge_pages(code: Code, frame: Memory) -> None:
    """A large result is often fresh memory, and its page faults take longer than most kernels."""
    for position in code.loop(0, frame.scalar(_RESULT_COUNT)):
        result, size = frame.follow(_RESULTS).follow(position, LONG), code.variable(1)
        for axis in code.loop(0, result.scalar(_RANK)):
            size.set(size.get() * result.follow(_DIMS, LONG).scalar(axis))
        is_bool = result.at(2).of(INT).scalar().equals(1)
        start = result.scalar(_DATA) + (_HUGE_PAGE - 1) & -_HUGE_PAGE
        stop = result.scalar(_DATA) + is_bool.select(size.get(), 4 * size.get()) & -_HUGE_PAGE
        with code.when(start < stop):
            code.call("madvise", start, stop - start, mmap.MADV_HUGEPAGE)
