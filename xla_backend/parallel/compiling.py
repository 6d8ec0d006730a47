"""What replicas and meshes share: one XLA program that runs on several devices."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

import compute_api as ca
from xla_backend.calling import Run, caller
from xla_backend.constants import on_device
from xla_backend.executable import XlaExecutable
from xla_backend.lowering import as_function, large_constants, launches_in
from xla_backend.native.runtime import Kernels
from xla_backend.parallel.placing import placed
from xla_backend.parallel.relaying import Relay
from xla_backend.settings import lowering_settings

if TYPE_CHECKING:
    from xla_backend.backend import XlaBackend


def mesh_of(devices: Sequence[Any], sizes: dict[str, int]) -> Mesh:
    """`devices`, in row-major order, along axes of these names and sizes."""
    grid = np.array(devices).reshape(*sizes.values())
    return Mesh(grid, tuple(sizes), axis_types=(AxisType.Auto,) * len(sizes))


def compile_over(
    mesh: Mesh,
    backend: XlaBackend,
    program: ca.Program,
    arguments: Sequence[jax.ShapeDtypeStruct],
    results: Sequence[NamedSharding | None],
    donated: Sequence[int],
    wrap: Callable[[Run], Run] = lambda function: function,
) -> XlaExecutable:
    """Compiles `wrap(function)` for `arguments`, which have shardings. It does not place them.

    The function is a prepared `program`. After its own arguments it takes its large constants and
    its table of native kernels, of which every device has the whole.
    """
    program, options = backend.guarded(program)
    if donated and backend.platform == "cpu":
        options["xla_cpu_copy_insertion_use_region_analysis"] = True  # As for one device.
    large = {id(array): array for array in large_constants(program)}
    whole = NamedSharding(mesh, PartitionSpec())
    trailing = [on_device(x, whole, lambda x: placed(x, whole)) for x in large.values()]
    if kernels := Kernels.of(launches) if (launches := launches_in(program)) else None:
        trailing.append(placed(kernels.table(), whole))
    relay, relaying = Relay(backend.kernels["outfeed"]), copy.copy(backend)
    relaying.kernels = {**backend.kernels, "outfeed": relay.outfeed}
    with lowering_settings():
        jitted = jax.jit(
            wrap(as_function(program, relaying, large)),
            out_shardings=tuple(results),
            donate_argnums=tuple(donated),
            keep_unused=True,
        )
        lowered = jitted.lower(*arguments, *trailing)
        try:
            compiled = lowered.compile(options)
        except jax.errors.JaxRuntimeError as error:
            raise ca.ExecutionError(f"XLA cannot compile {program.name!r}: {error}") from error
    run = caller(compiled, program, trailing)
    if program.has_effects:
        run = relay.delivering(run)
    if mesh.is_multi_process:
        run = _waiting_for_peers(run, program.name)
    elif backend.platform == "cpu" and mesh.size > 1:
        run = _waiting(run)
    return XlaExecutable(backend, program, run, donated, lowered, compiled, kernels)


def _waiting(run: Run) -> Run:
    """On a CPU, calls that queue up take the threads that a collective needs, and deadlock."""
    return lambda *arrays: jax.block_until_ready(run(*arrays))


def _waiting_for_peers(run: Run, name: str) -> Run:
    """`run`, made to end before it returns, so that a lost peer is an error of the call."""

    def call(*arrays: Any) -> Sequence[Any]:
        try:
            results: Sequence[Any] = jax.block_until_ready(run(*arrays))
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            raise ca.ExecutionError(
                f"{name}: a run across processes failed, as it does when one of them has died: "
                f"{error}"
            ) from error
        return results

    return call
