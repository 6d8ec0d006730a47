"""Compiler options that keep XLA within the float rules."""

import jax

import compute_api as ca

# The YNN library's fused reductions lose NaNs and can crash. jax 0.12.2 is known to be sound.
YNN_IS_FAULTY: bool = jax.__version_info__ < (0, 12, 2)
# From this rank, a sum of products that YNN turns into a dot is wrong, or a segfault.
YNN_FAULTY_RANK = 7

_SUMS_PRODUCTS = ("batch_norm", "conv_general", "dot_general", "layer_norm", "rms_norm")


def compiler_options(program: ca.Program, platform: str) -> dict[str, str | bool]:
    """The options to compile `program` with. They override any in `XLA_FLAGS`."""
    # By default XLA skips the rounding between two 16-bit ops.
    options: dict[str, str | bool] = {"xla_allow_excess_precision": False}
    if platform == "cpu":
        options |= {"xla_cpu_enable_fast_math": False, "xla_cpu_enable_fast_min_max": False}
        if YNN_IS_FAULTY and any(map(_can_crash_ynn, program.walk())):
            # This slows every reduction of the executable by 2x to 10x, so it is a last resort.
            options["xla_cpu_experimental_ynn_fusion_type"] = "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"
    return options


def _can_crash_ynn(node: ca.Node) -> bool:
    """Whether one kernel both multiplies and sums, so that no veil can come between."""
    return node.op.startswith(_SUMS_PRODUCTS) and any(
        var.shape.rank >= YNN_FAULTY_RANK for var in node.operands
    )
