"""From a `Program` to StableHLO that any compiler can read."""

from typing import Any

from jax.extend.mlir import ir, passmanager
from jax.extend.mlir.dialects import stablehlo

import compute_api as ca

# The XLA backend has the lowerings. Its speed rewrites are for one compiler on one kind of device.
_LOWERER = "xla:cpu,tune=off"
_TO_PLAIN_STABLEHLO = "builtin.module(func.func(chlo-legalize-to-stablehlo), symbol-dce)"


def export(program: ca.Program) -> str:
    """StableHLO text, whose `main` has the program's parameters and outputs.

    It holds every constant, and no custom call or op of another dialect.
    """
    return str(_module(program))


def serialize(program: ca.Program, *, version: str | None = None) -> bytes:
    """`export` as a portable artifact, for StableHLO `version`: by default, one 12 weeks old."""
    oldest, newest = stablehlo.get_minimum_version(), stablehlo.get_current_version()
    weeks = stablehlo.StablehloCompatibilityRequirement.WEEK_12
    target = (
        stablehlo.get_version_from_compatibility_requirement(weeks) if version is None else version
    )
    try:
        return bytes(stablehlo.serialize_portable_artifact_str(export(program), target))
    except ca.ComputeError:
        raise
    except (ValueError, TypeError):
        raise ca.ArgumentError(
            f"cannot write {program.name!r} for StableHLO {target!r}; expected a version from "
            f"{oldest} to {newest} that has all of its ops"
        ) from None


def _module(program: ca.Program) -> ir.Module:
    if not isinstance(program, ca.Program):
        raise ca.ArgumentError(f"expected the Program that build returns, got {program!r:.60}")
    if effects := [f"outfeed, at {x.location}" for x in program.walk() if x.op == "outfeed"]:
        raise ca.NotSupportedError(f"a Python callback cannot be exported: {'; '.join(effects)}")
    backend: Any = ca.get_backend(_LOWERER)
    module: ir.Module = backend.portable_module(program)
    stablehlo.register_stablehlo_passes()
    with module.context:
        passmanager.PassManager.parse(_TO_PLAIN_STABLEHLO).run(module.operation)
    return module
