"""Turns a program into one JAX function, and that into StableHLO."""

import copy
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import jax

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.interpreter import Interpreter, results_of
from compute_api.program import Attributes
from xla_backend.native.runtime import NATIVE, Launch, call_kernel, seeming_costly, table_shape
from xla_backend.profiling.marks import MODULE_PREFIX, locations_in, mark

# XLA copies and hashes a literal in pass after pass, so larger constants go in as arguments.
MAX_LITERAL_BYTES = 1 << 14

_LONG_CYCLES = 30_000_000  # Beside this much work, to hand it to another thread costs nothing.


def lower(
    program: ca.Program, backend: ca.Backend, device: Any, donated: Sequence[int]
) -> tuple[jax.stages.Lowered, list[HostArray]]:
    """The lowered program, and the constants to pass after its own arguments."""
    large = {id(array): array for array in large_constants(program)}
    sharding = jax.sharding.make_single_device_sharding(device)
    options = {
        "in_shardings": sharding,
        "out_shardings": sharding,
        "donate_argnums": tuple(donated),
    }
    return trace(program, backend, large, **options).lower(), list(large.values())


def large_constants(program: ca.Program) -> list[HostArray]:
    """The array of each node that has one. Several may have the same."""
    arrays = (node.attributes["value"] for node in program.walk() if node.op == "constant")
    return [array for array in arrays if array.nbytes > MAX_LITERAL_BYTES]


def launches_in(program: ca.Program) -> list[Launch]:
    """The rows of its table of native kernels."""
    return list(dict.fromkeys(x.attributes["launch"] for x in program.walk() if x.op == NATIVE))


def _is_long(program: ca.Program) -> bool:
    return sum(x.attributes["cycles"] for x in program.walk() if x.op == NATIVE) > _LONG_CYCLES


def trace(
    program: ca.Program, backend: ca.Backend, large: Mapping[int, HostArray], **options: Any
) -> jax.stages.Traced:
    """`as_function`, under `jax.jit(**options)`."""
    shapes = [var.shape.key for var in program.parameters]
    shapes += [(array.dtype, array.shape) for array in large.values()]
    shapes += [table_shape(launches).key] if (launches := launches_in(program)) else []
    jitted = jax.jit(as_function(program, backend, large), keep_unused=True, **options)
    return jitted.trace(*[jax.ShapeDtypeStruct(dims, dtype) for dtype, dims in shapes])


def as_function(
    program: ca.Program, backend: ca.Backend, large: Mapping[int, HostArray]
) -> Callable[..., tuple[jax.Array, ...]]:
    """`program` as a JAX function, with the `large` constants as further arguments.

    If it has native kernels, their table is the last.
    """
    count, launches = len(program.parameters), launches_in(program)
    numbers = locations_in(program)

    def run_marked(
        node: ca.Node, kernel: Callable[..., Any], operands: Sequence[Any], attributes: Attributes
    ) -> Sequence[Any]:
        number = numbers.get(node.location)  # An op that a kernel has added has no line of its own.
        with nullcontext() if number is None else jax.named_scope(mark(node, number)):
            return results_of(node, kernel(*operands, **attributes))

    def traced(*arguments: jax.Array) -> tuple[jax.Array, ...]:
        passed = dict(zip(large, arguments[count:], strict=False))

        def constant(*, value: HostArray) -> Any:
            if id(value) in passed:
                return passed[id(value)]
            return backend.kernels["constant"](value=value)

        tracing = copy.copy(backend)
        tracing.kernels = {**backend.kernels, "constant": constant}
        if launches:
            rows = {launch: row for row, launch in enumerate(launches)}
            table = seeming_costly(arguments[-1]) if _is_long(program) else arguments[-1]
            tracing.kernels[NATIVE] = functools.partial(call_kernel, table, rows)
        tracing.run_kernel = run_marked  # type: ignore[method-assign]
        return Interpreter(program, tracing)(*arguments[:count])

    traced.__name__ = MODULE_PREFIX + re.sub(r"\W", "_", program.name, flags=re.ASCII)[:64]
    return traced
