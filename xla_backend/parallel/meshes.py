"""Hands a whole program to XLA's partitioner, with a sharding for each argument."""

from __future__ import annotations

import copy
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import jax
from jax.sharding import NamedSharding, PartitionSpec

import compute_api as ca
from compute_api.decomposition import decompose
from compute_api.meshes import Partitioning
from xla_backend.executable import XlaExecutable
from xla_backend.guards import with_guards
from xla_backend.guards.mesh_movement import Mover
from xla_backend.guards.meshes import mesh_guards
from xla_backend.parallel.compiling import compile_over, mesh_of
from xla_backend.parallel.placing import placing, shards_of
from xla_backend.tuning import donations

if TYPE_CHECKING:
    from xla_backend.backend import XlaBackend


def compile_partitioned(
    backend: XlaBackend, program: ca.Program, donated: Sequence[int], partitioning: Partitioning
) -> XlaExecutable:
    sizes = dict(partitioning.mesh)
    mesh = mesh_of(backend.team.take(partitioning.devices, f"the mesh {sizes}"), sizes)
    whole = NamedSharding(mesh, PartitionSpec())
    shardings = {
        var: NamedSharding(mesh, PartitionSpec(*[names or None for names in splits]))
        if var.shape.size
        else whole
        for var, splits in zip(program.parameters, partitioning.splits, strict=True)
    }
    arguments = [
        jax.ShapeDtypeStruct(var.shape.dims, var.shape.dtype, sharding=sharding)
        for var, sharding in shardings.items()
    ]
    results: list[NamedSharding | None]
    given_up: Sequence[int]
    if mesh.is_multi_process:  # A buffer lies in one process, so each gets the whole of a result.
        results, given_up = [whole] * len(program.outputs), ()
    else:  # XLA chooses, but for a result that takes the memory of an argument.
        pairs = donations(program, donated)
        results = [shardings[pairs[var]] if var in pairs else None for var in program.outputs]
        given_up = donated

    guarded, mover = copy.copy(backend), Mover()
    guarded.kernels = with_guards(backend.kernels, mesh_guards(whole), mover.guards)
    # It is not tuned, since the partitioner cannot split a native kernel.
    plain = decompose(program, guarded)
    wrap = functools.partial(mover.around, plain, mesh, list(shardings.values()), results)
    inner = compile_over(mesh, guarded, plain, arguments, results, given_up, wrap)
    run = spread = placing(inner._run, list(shardings.values()))
    if mesh.is_multi_process:

        def run(*arrays: jax.Array) -> list[jax.Array]:
            return [shards_of(x, [backend.jax_device])[0] for x in spread(*arrays)]

    return XlaExecutable(backend, program, run, donated, inner._lowered, inner._compiled)
