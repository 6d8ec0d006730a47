"""Turns a program into one JAX function, and that into StableHLO."""

import copy
import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import jax

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.interpreter import Interpreter
from xla_backend.native.runtime import NATIVE, Launch, call_kernel, seeming_costly, table_shape

# XLA copies and hashes a literal in pass after pass, so larger constants go in as arguments.
MAX_LITERAL_BYTES = 1 << 14

_LONG_CYCLES = 30_000_000  # Beside this much work, to hand it to another thread costs nothing.


def lower(
    program: ca.Program, backend: ca.Backend, device: Any, donated: Sequence[int]
) -> tuple[jax.stages.Lowered, list[HostArray]]:
    """The lowered program, and the constants to pass after its own arguments."""
    arrays = (node.attributes["value"] for node in program.walk() if node.op == "constant")
    large = {id(array): array for array in arrays if array.nbytes > MAX_LITERAL_BYTES}
    sharding = jax.sharding.make_single_device_sharding(device)
    options = {
        "in_shardings": sharding,
        "out_shardings": sharding,
        "donate_argnums": tuple(donated),
    }
    return trace(program, backend, large, **options).lower(), list(large.values())


def launches_in(program: ca.Program) -> list[Launch]:
    """The rows of its table of native kernels."""
    return list(dict.fromkeys(x.attributes["launch"] for x in program.walk() if x.op == NATIVE))


def _is_long(program: ca.Program) -> bool:
    return sum(x.attributes["cycles"] for x in program.walk() if x.op == NATIVE) > _LONG_CYCLES


def trace(
    program: ca.Program, backend: ca.Backend, large: Mapping[int, HostArray], **options: Any
) -> jax.stages.Traced:
    """`program` under `jax.jit(**options)`, with the `large` constants as further arguments.

    If it has native kernels, their table is the last.
    """
    count, launches = len(program.parameters), launches_in(program)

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
        return Interpreter(program, tracing)(*arguments[:count])

    traced.__name__ = re.sub(r"\W", "_", program.name, flags=re.ASCII)[:64]
    shapes = [var.shape.key for var in program.parameters]
    shapes += [(array.dtype, array.shape) for array in large.values()]
    shapes += [table_shape(launches).key] if launches else []
    jitted = jax.jit(traced, keep_unused=True, **options)
    return jitted.trace(*[jax.ShapeDtypeStruct(dims, dtype) for dtype, dims in shapes])
