"""Guards against XLA's wrong results and crashes. They are always on.

A guard takes one of three forms:

- an entry in a module's `GUARDS` table, `guard(plain_kernel, *operands, **attributes)`, which
  stands in for one op's kernel (`CPU_GUARDS` apply on the CPU alone);
- a rewrite of the program, for a fault that takes two neighbouring ops (`algebra.py`);
- a compiler option (`options.py`).
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import compute_api as ca
from compute_api.kernels import KernelTable, collect_tables
from xla_backend.guards.algebra import guard_program
from xla_backend.guards.options import compiler_options

__all__ = ["compiler_options", "guard_kernels", "guard_program"]


def guard_kernels(plain: KernelTable, platform: str) -> dict[str, Callable[..., Any]]:
    """`plain`, with each guard for `platform` wrapped around its op's kernel."""
    kernels = dict(plain)
    for table in ["GUARDS", f"{platform.upper()}_GUARDS"]:
        for op, guard in collect_tables(__name__, table).items():
            kernel = kernels[op]
            guarded = functools.partial(guard, kernel)
            if isinstance(kernel, ca.Kernel):
                kernels[op] = dataclasses.replace(kernel, function=guarded)
            else:
                kernels[op] = guarded
    return kernels
