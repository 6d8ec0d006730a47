"""The public names that need the ops to be defined. The package loads them at their first use."""

from compute_api.backend import Backend
from compute_api.buffer import Buffer
from compute_api.builder import Builder
from compute_api.capabilities import Support
from compute_api.executable import Executable
from compute_api.function import CORE_OPS, Function
from compute_api.interpreter import BoundRegion
from compute_api.jitting import evaluate, jit
from compute_api.kernels import Kernel
from compute_api.ops.random import rng_state
from compute_api.profiling import Profile, profile
from compute_api.program import Node, Program, Region
from compute_api.registry import OPS, Tier
from compute_api.selection import get_backend, use_backend
from compute_api.value import Operand, Value

__all__ = [
    "CORE_OPS",
    "OPS",
    "Backend",
    "BoundRegion",
    "Buffer",
    "Builder",
    "Executable",
    "Function",
    "Kernel",
    "Node",
    "Operand",
    "Profile",
    "Program",
    "Region",
    "Support",
    "Tier",
    "Value",
    "evaluate",
    "get_backend",
    "jit",
    "profile",
    "rng_state",
    "use_backend",
]
