"""Replicas, as one `shard_map`.

The arrays of all replicas count as the pieces of one array, joined along their first axis. They
become that array, and come out of it again, without a copy.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

import compute_api as ca
from compute_api.replicas import ReplicatedExecutable, Rows
from xla_backend.calling import Run
from xla_backend.kernels.collectives import AXIS
from xla_backend.parallel.compiling import compile_over, mesh_of
from xla_backend.parallel.placing import placed, shards_of

if TYPE_CHECKING:
    from xla_backend.backend import XlaBackend

_PIECES, _WHOLE = PartitionSpec(AXIS), PartitionSpec()


def compile_replicas(
    backend: XlaBackend, program: ca.Program, donated: Sequence[int], replicas: int
) -> ReplicatedExecutable:
    mesh = mesh_of(backend.team.take(replicas, f"replicas={replicas}"), {AXIS: replicas})
    local = backend.local_replicas(replicas)
    devices = backend.team.local[: len(local)]
    homes = [jax.sharding.make_single_device_sharding(device) for device in devices]
    shapes = [var.shape for var in program.parameters]
    arguments = [_joined(shape, mesh) for shape in shapes]
    # A scalar has no axis to join along. XLA reads no result, so it can pass for the same on all.
    result_specs = tuple(_PIECES if _has_pieces(var.shape) else _WHOLE for var in program.outputs)

    def mapped(function: Run) -> Run:
        def on_one(own: Sequence[jax.Array], trailing: Sequence[jax.Array]) -> Sequence[Any]:
            return function(*map(jax.lax.reshape, own, [shape.dims for shape in shapes]), *trailing)

        specs = (tuple(x.sharding.spec for x in arguments), _WHOLE)
        on_all = jax.shard_map(
            on_one, mesh=mesh, in_specs=specs, out_specs=result_specs, check_vma=False
        )
        return functools.wraps(function)(lambda *xs: on_all(xs[: len(shapes)], xs[len(shapes) :]))

    whole = compile_over(
        mesh,
        backend,
        backend.prepare(program, donated),
        arguments,
        [NamedSharding(mesh, spec) for spec in result_specs],
        [position for position in donated if _has_pieces(shapes[position])],
        mapped,
    )

    def join(argument: jax.ShapeDtypeStruct, arrays: Sequence[Any]) -> jax.Array:
        if not arrays[0].ndim:
            arrays = [np.array(jax.device_get(x), ndmin=1) for x in arrays]
        pieces = list(map(placed, arrays, homes))
        return jax.make_array_from_single_device_arrays(argument.shape, argument.sharding, pieces)

    def run(rows: Rows) -> Rows:
        results = whole._run(*map(join, arguments, zip(*rows, strict=True)))
        columns = [shards_of(x, devices) for x in results]
        return [[column[i] for column in columns] for i in range(len(devices))]

    return ReplicatedExecutable(backend, program, run, donated, local)


def _has_pieces(shape: ca.Shape) -> bool:
    return shape.rank > 0 and shape.size > 0


def _joined(shape: ca.Shape, mesh: jax.sharding.Mesh) -> jax.ShapeDtypeStruct:
    """What stands for an argument of `shape` from each replica. A scalar goes in as a vector."""
    if not shape.size:
        return jax.ShapeDtypeStruct(shape.dims, shape.dtype, sharding=NamedSharding(mesh, _WHOLE))
    first, *others = shape.dims or (1,)
    dims = (first * mesh.size, *others)
    return jax.ShapeDtypeStruct(dims, shape.dtype, sharding=NamedSharding(mesh, _PIECES))
