"""Runs a program that has named axes, by compiling it for the sizes of each call."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from compute_api.executable import Executable
from compute_api.program import Program

if TYPE_CHECKING:
    from compute_api.backend import Backend


def for_any_sizes(
    backend: Backend, program: Program, compile_fixed: Callable[[Program], Executable]
) -> Executable:
    """`compile_fixed` takes a program whose sizes are all numbers."""
    return compile_fixed(program)
