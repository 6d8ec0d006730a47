"""How the arguments of one program are spread over a grid of devices."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import is_named
from compute_api.program import Program, Var
from compute_api.replicas import as_count

Sharding: TypeAlias = Sequence[str | Sequence[str] | None]
"""For each leading axis of an array: the axis or axes of the mesh that split it, or None."""

Splits: TypeAlias = tuple[tuple[str, ...], ...]


class Partitioning(NamedTuple):
    """A mesh and shardings that have been checked."""

    mesh: Mapping[str, int]
    """The size of each axis. Devices fill it in row-major order."""
    splits: tuple[Splits, ...]
    """For each axis of each parameter, the axes of the mesh that split it."""

    @property
    def devices(self) -> int:
        """How many the mesh has."""
        return math.prod(self.mesh.values())

    def check_sizes(self, program: Program) -> None:
        """Raises unless each axis splits evenly. Named sizes pass, until they are numbers."""
        for var, splits in zip(program.parameters, self.splits, strict=True):
            for axis, names in enumerate(splits):
                size, parts = var.shape[axis], math.prod(self.mesh[name] for name in names)
                if not is_named(size) and size % parts:
                    raise ShapeError(
                        f"{program.name}: cannot split axis {axis} of parameter {var.name!r}, "
                        f"{var.shape}, over the {parts} devices of the mesh axis "
                        f"{' and '.join(map(repr, names))}; expected a multiple of {parts}"
                    )


def read_partitioning(program: Program, mesh: object, shardings: object) -> Partitioning:
    """Checks what was given to `compile`."""
    if not (isinstance(mesh, Mapping) and mesh and all(isinstance(name, str) for name in mesh)):
        raise ArgumentError(
            f"mesh is {mesh!r}; expected a size for each name, such as {{'data': 2, 'model': 2}}"
        )
    sizes = {name: as_count(f"the mesh axis {name!r}", size) for name, size in mesh.items()}
    if not isinstance(shardings, Mapping):
        raise ArgumentError(
            f"shardings is {shardings!r}; expected a mapping, such as {{'x': ['data', None]}}"
        )
    names = [var.name for var in program.parameters]
    if unknown := [name for name in shardings if name not in names]:
        raise ArgumentError(f"{program.name}: cannot shard {unknown[0]!r}; expected one of {names}")
    splits = tuple(_splits(var, shardings.get(var.name, ()), sizes) for var in program.parameters)
    partitioning = Partitioning(sizes, splits)
    partitioning.check_sizes(program)
    return partitioning


def _splits(var: Var, sharding: object, mesh: Mapping[str, int]) -> Splits:
    heading = f"the sharding of {var.name!r} is {sharding!r}"
    if not isinstance(sharding, (list, tuple)):
        raise ArgumentError(f"{heading}; expected a list with an entry for each axis")
    if len(sharding) > var.shape.rank:
        raise ShapeError(f"{heading}; expected at most one entry for each axis of {var.shape}")
    splits = [
        () if entry is None else tuple(entry) if isinstance(entry, (list, tuple)) else (entry,)
        for entry in sharding
    ]
    used = [name for names in splits for name in names]
    if not all(isinstance(name, str) and name in mesh for name in used):
        raise ArgumentError(f"{heading}; expected None or the mesh axes {list(mesh)}")
    if len(set(used)) < len(used):
        raise ArgumentError(f"{heading}; expected each mesh axis at most once")
    return (*splits, *[()] * (var.shape.rank - len(splits)))
