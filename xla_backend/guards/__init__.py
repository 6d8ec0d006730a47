"""Guards against XLA's wrong results and crashes. They are always on.

A guard takes one of three forms:

- an entry in a module's `GUARDS` table, `guard(plain_kernel, *operands, **attributes)`, which
  stands in for one op's kernel (`CPU_GUARDS` apply on the CPU alone, and those of `meshes.py` and
  `mesh_movement.py` to a program that XLA partitions);
- a rewrite of the program, for a fault that takes more than one op (`veils.py`, `constants.py`);
- a compiler option (`options.py`).
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import compute_api as ca
from compute_api.kernels import KernelTable, collect_tables
from xla_backend.guards import algebra, ynn
from xla_backend.guards.activations import round_softmax_operands
from xla_backend.guards.casts import keep_roundings
from xla_backend.guards.choices import keep_choices
from xla_backend.guards.constants import hide_constants
from xla_backend.guards.folding import hide_nans
from xla_backend.guards.options import compiler_options, must_avoid_ynn
from xla_backend.guards.veils import Rule, add_veils
from xla_backend.versions import OLD_JAX

__all__ = ["compiler_options", "guard_kernels", "guard_program", "with_guards"]


def guard_kernels(plain: KernelTable, platform: str) -> dict[str, Callable[..., Any]]:
    """`plain`, with each guard for `platform` wrapped around its op's kernel."""
    names = ["GUARDS", f"{platform.upper()}_GUARDS"]
    return with_guards(plain, *[collect_tables(__name__, name) for name in names])


def with_guards(plain: KernelTable, *tables: KernelTable) -> dict[str, Callable[..., Any]]:
    """`plain`, with the guards in `tables`. Those of the last are outermost."""
    kernels = dict(plain)
    for table in tables:
        for op, guard in table.items():
            kernel = kernels[op]
            guarded = functools.partial(guard, kernel)
            if isinstance(kernel, ca.Kernel):
                kernels[op] = dataclasses.replace(kernel, function=guarded)
            else:
                kernels[op] = guarded
    return kernels


def guard_program(program: ca.Program, platform: str) -> ca.Program:
    """`program`, in a form that XLA's passes cannot change the results of."""
    rules: list[Rule] = [algebra]
    if platform == "cpu" and ynn.is_in_reach(program):
        rules.append(ynn)
    has_ynn = platform == "cpu" and not must_avoid_ynn(program)
    if platform == "cpu":
        program = keep_choices(program)
    if platform == "cpu" and OLD_JAX:
        program = hide_nans(program)
    program = round_softmax_operands(program, has_ynn=has_ynn)
    program = hide_constants(add_veils(keep_roundings(program), rules))
    return ynn.pin_ranks(program) if platform == "cpu" else program
