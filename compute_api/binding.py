"""Finds the size of each named axis from the shapes of the arguments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from compute_api.errors import DTypeError, ShapeError
from compute_api.named_sizes import is_named, substituted
from compute_api.shapes import Shape

if TYPE_CHECKING:
    from compute_api.program import Program, Var


def bind_sizes(program: Program, given: Mapping[Var, Shape]) -> dict[str, int]:
    """The sizes for which the parameters have the `given` shapes. Raises if there are none."""
    sizes: dict[str, int] = {}
    sources: dict[str, str] = {}
    for parameter, shape in given.items():
        wanted = parameter.shape
        misfit = f"{program.name}: parameter {parameter.name!r} expects {wanted}, got {shape}"
        if shape.rank != wanted.rank:
            raise ShapeError(misfit)
        for axis, (due, size) in enumerate(zip(wanted, shape, strict=True)):
            if is_named(due) and (name := str(due)) in wanted.names:
                source = f"axis {axis} of {parameter.name!r}"
                sources.setdefault(name, source)
                if sizes.setdefault(name, size) != size:
                    raise ShapeError(
                        f"{program.name}: the axis {name!r} has size {sizes[name]} in "
                        f"{sources[name]}, but {size} in {source}; expected one size"
                    )
        if shape.dims != tuple(substituted(due, sizes) for due in wanted):
            raise ShapeError(f"{misfit} ({describe_sizes(sizes)})" if sizes else misfit)
        if shape.dtype != wanted.dtype:
            raise DTypeError(misfit)
    return sizes


def with_sizes(shape: Shape, sizes: Mapping[str, int]) -> Shape:
    """`shape`, with `sizes` in place of its names."""
    return (
        Shape(shape.dtype, [substituted(size, sizes) for size in shape]) if shape.names else shape
    )


def describe_sizes(sizes: Mapping[str, int]) -> str:
    """Such as `batch=8, length=3`."""
    return ", ".join(f"{name}={size}" for name, size in sizes.items())
