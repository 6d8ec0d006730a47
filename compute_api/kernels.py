"""Kernel tables: what a backend has in place of each op."""

import importlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from compute_api.dtypes import DTypeLike, as_dtype

KernelTable: TypeAlias = Mapping[str, Callable[..., Any]]
"""Maps op names to `kernel(*operands, **attributes)`, which returns an array or a tuple of them."""


@dataclass(frozen=True)
class Kernel:
    """A kernel with conditions. One that has none can be a plain function."""

    function: Callable[..., Any]
    dtypes: Iterable[DTypeLike] | None = None
    """The dtypes that it takes, if not all that the backend stores."""
    accepts: Callable[..., bool] | None = None
    """Called as the kernel is, but with a `Shape` for each operand. False declines the node."""
    in_place: Callable[..., Any] | None = None
    """A variant that may overwrite its first operand, used when that was donated and is dead."""

    def __post_init__(self) -> None:
        if self.dtypes is not None:
            object.__setattr__(self, "dtypes", frozenset(map(as_dtype, self.dtypes)))

    def __call__(self, *operands: Any, **attributes: Any) -> Any:
        return self.function(*operands, **attributes)


def collect_tables(package: str, table: str) -> dict[str, Any]:
    """Merges the dicts named `table` from all modules of `package`."""
    import pkgutil  # Only a backend needs it.

    merged: dict[str, Any] = {}
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        entries = getattr(importlib.import_module(f"{package}.{module.name}"), table, {})
        if repeated := merged.keys() & entries.keys():
            raise ImportError(f"{package}.{module.name} repeats {sorted(repeated)} in {table}")
        merged |= entries
    return merged
