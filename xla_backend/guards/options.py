"""Compiler options that keep XLA within the float rules."""

import compute_api as ca
from xla_backend.versions import OLD_JAX

# The YNN library's fused reductions lose NaNs and can crash. jax 0.12.2 is known to be sound.
YNN_IS_FAULTY = OLD_JAX
YNN_FROM_SIZE = 4096  # XLA keeps smaller reductions for itself.
# From this rank, a sum of products that YNN turns into a dot is wrong, or a segfault.
YNN_FAULTY_RANK = 7

_SUMS_PRODUCTS = ("batch_norm", "conv_general", "dot_general", "layer_norm", "rms_norm")


def compiler_options(program: ca.Program, platform: str) -> dict[str, str | bool]:
    """The options to compile `program` with. They override any in `XLA_FLAGS`."""
    # By default XLA skips the rounding between two 16-bit ops.
    options: dict[str, str | bool] = {"xla_allow_excess_precision": False}
    if platform == "cpu":
        options |= {"xla_cpu_enable_fast_math": False, "xla_cpu_enable_fast_min_max": False}
        if must_avoid_ynn(program):
            # This slows every reduction of the executable by 2x to 10x, so it is a last resort.
            options["xla_cpu_experimental_ynn_fusion_type"] = "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"
    return options


def must_avoid_ynn(program: ca.Program) -> bool:
    """Whether no reduction of `program` may go to YNN."""
    return YNN_IS_FAULTY and any(map(_can_crash_ynn, program.walk()))


def _can_crash_ynn(node: ca.Node) -> bool:
    """Whether one kernel both multiplies and sums, so that no veil can come between."""
    return node.op.startswith(_SUMS_PRODUCTS) and any(
        var.shape.rank >= YNN_FAULTY_RANK for var in node.operands
    )
