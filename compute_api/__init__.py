"""One interface for array programs, with the same answers on every backend."""

from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.checks import canonical_axis
from compute_api.dtypes import DType, as_dtype, highest, lowest
from compute_api.errors import (
    ArgumentError,
    ComputeError,
    ConfigError,
    DTypeError,
    ExecutionError,
    MismatchError,
    NotSupportedError,
    ScopeError,
    ShapeError,
    WrongArrayError,
)
from compute_api.location import Location, source_location
from compute_api.promotion import promote_types
from compute_api.shapes import Shape, broadcast_shapes, minimum_broadcast_shapes

if TYPE_CHECKING:
    from compute_api.with_ops import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Defining the ops takes longer than all the rest, and shapes and dtypes do not need them.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from compute_api import with_ops

        globals().update({name: getattr(with_ops, name) for name in with_ops.__all__})
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "CORE_OPS",
    "OPS",
    "ArgumentError",
    "Backend",
    "BoundRegion",
    "Buffer",
    "Builder",
    "ComputeError",
    "ConfigError",
    "DType",
    "DTypeError",
    "Executable",
    "ExecutionError",
    "Function",
    "Kernel",
    "Location",
    "MismatchError",
    "Node",
    "NotSupportedError",
    "Operand",
    "Profile",
    "Program",
    "Region",
    "ScopeError",
    "Shape",
    "ShapeError",
    "Support",
    "Tier",
    "Value",
    "WrongArrayError",
    "as_dtype",
    "broadcast_shapes",
    "canonical_axis",
    "dtypes",
    "evaluate",
    "get_backend",
    "highest",
    "jit",
    "lowest",
    "minimum_broadcast_shapes",
    "profile",
    "promote_types",
    "rng_state",
    "source_location",
    "use_backend",
]
