"""Subtly broken backends. The share of them that the conformance suite catches is its power.

Each subpackage is a batch, written from the ops' rules without a look at the suite's cases. It has
a module for each family of ops, with a list `MUTANTS`.
"""

import importlib
import pkgutil

from benchmarks.mutants.mutant import Kind, Mutant

__all__ = ["Kind", "Mutant", "batches"]


def batches() -> dict[str, list[Mutant]]:
    """The mutants of each batch, by the name of its subpackage."""
    return {info.name: _batch(info.name) for info in pkgutil.iter_modules(__path__) if info.ispkg}


def _batch(name: str) -> list[Mutant]:
    package = importlib.import_module(f"{__name__}.{name}")
    return [
        mutant
        for info in pkgutil.iter_modules(package.__path__)
        for mutant in importlib.import_module(f"{package.__name__}.{info.name}").MUTANTS
    ]
