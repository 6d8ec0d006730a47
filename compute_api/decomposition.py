"""Reduces a program to the ops that a backend has kernels for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api.errors import NotSupportedError
from compute_api.kernels import Kernel
from compute_api.location import Location, caller_location
from compute_api.program import Program
from compute_api.registry import OPS
from compute_api.rewriting import Call, Rewriter, rewrite
from compute_api.value import Value, is_value

if TYPE_CHECKING:
    from compute_api.backend import Backend


def has_kernel(backend: Backend, call: Call) -> bool:
    """Whether `backend` runs `call` itself."""
    operands = [x.shape for x in call.operands]
    if not all(shape.dtype in backend.dtypes for shape in (*operands, *call.shapes)):
        return False
    kernel = backend.kernels.get(call.op)
    if not isinstance(kernel, Kernel):
        return kernel is not None or call.op == "constant"  # A transfer can make a constant.
    dtype = OPS[call.op].dtype_of(call.operands, call.shapes)
    if kernel.dtypes is not None and dtype is not None and dtype not in kernel.dtypes:
        return False
    return kernel.accepts is None or kernel.accepts(*operands, **call.attributes)


def decompose(program: Program, backend: Backend) -> Program:
    """`program`, with a default body in place of each composite that `backend` has no kernel for.

    Raises one `NotSupportedError` that names everything that is still left without a kernel.
    """
    missing: dict[str, Location | None] = {
        f"parameter {var.name!r} of dtype {var.shape.dtype}": None
        for var in program.parameters
        if var.shape.dtype not in backend.dtypes
    }
    enclosing: list[str] = []

    def rule(f: Rewriter, call: Call) -> Sequence[Value]:
        if has_kernel(backend, call):
            return f.keep(call)
        op = OPS[call.op]
        if op.default_body is None:
            dtype = op.dtype_of(call.operands, call.shapes)
            touched = {x.dtype for x in call.operands} | {shape.dtype for shape in call.shapes}
            unstored = ", ".join(sorted(d.name for d in touched - backend.dtypes))
            cause = f" (needed by {enclosing[0]})" if enclosing else ""
            missing.setdefault(f"{op.name} on {unstored or dtype}{cause}", caller_location())
            return f.keep(call)
        if op.name != "call":  # A call is the user's own code, so the ops in it take the blame.
            enclosing.append(op.name)
        results = op.default_body(f, *call.operands, **call.attributes)
        if op.name != "call":
            enclosing.pop()
        results = [results] if is_value(results) else results
        assert [x.shape for x in results] == list(call.shapes), f"{op.name}: bad default body"
        return results

    result = rewrite(program, rule)
    if missing:
        lines = [f"  {what}{f', at {where}' if where else ''}" for what, where in missing.items()]
        heading = f"the backend {backend.name!r} cannot run these parts of {program.name!r}:"
        raise NotSupportedError("\n".join([heading, *lines]))
    return result
