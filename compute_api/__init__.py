"""One interface for array programs, with the same answers on every backend."""

from compute_api import dtypes
from compute_api.backend import Backend
from compute_api.buffer import Buffer
from compute_api.builder import Builder
from compute_api.capabilities import Support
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
from compute_api.executable import Executable
from compute_api.function import CORE_OPS, Function
from compute_api.interpreter import BoundRegion
from compute_api.jitting import evaluate, jit
from compute_api.kernels import Kernel
from compute_api.location import Location, source_location
from compute_api.ops.random import rng_state
from compute_api.profiling import Profile, profile
from compute_api.program import Node, Program, Region
from compute_api.promotion import promote_types
from compute_api.registry import OPS, Tier
from compute_api.selection import get_backend, use_backend
from compute_api.shapes import Shape, broadcast_shapes, minimum_broadcast_shapes
from compute_api.value import Operand, Value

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
