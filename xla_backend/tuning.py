"""Takes a program from the user's ops to native kernels, where those are quicker than XLA's."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.decomposition import decompose
from compute_api.kernels import KernelTable
from compute_api.program import Var
from compute_api.rewriting import Call, Rewriter, rewrite
from xla_backend.native.machine import Machine
from xla_backend.native.runtime import NATIVE
from xla_backend.passes import improve
from xla_backend.tuned.choices import Kind, Sizes, kind_of_call, tuned_ops
from xla_backend.tuned.fusion import fuse

_HALVES = frozenset({dtypes.float16, dtypes.bfloat16})
# In 16 bits, these are defined as the same op in `float32`, rounded once.
_WIDENED = frozenset(
    [
        *("attention", "avg_pool", "conv_general", "cumsum", "dot_general", "layer_norm"),
        *("log_softmax", "max_pool", "max_pool_gradient", "rms_norm", "softmax"),
    ]
)
_ELEMENTWISE_COMPOSITES = ("gelu", "silu")


def tune(
    program: ca.Program, backend: ca.Backend, machine: Machine, sizes: Sizes, donated: Sequence[int]
) -> ca.Program:
    """`program` as native nodes, and ops that `backend` has kernels for."""
    program = improve(program)
    if any(var.shape.dtype in _HALVES for node in program.walk() for var in node.operands):
        program = rewrite(program, functools.partial(_widen, sizes))
    # Composites that have no kernel of either kind come apart first, so that their pieces can fuse.
    whole = {op: ca.Kernel(_unused, dtypes=[dtypes.float32]) for op in _ELEMENTWISE_COMPOSITES}
    for op in tuned_ops().keys() - backend.kernels.keys():
        whole[op] = ca.Kernel(_unused, accepts=_with_arrays(tuned_ops()[op].accepts))
    program = decompose(program, _with_kernels(backend, whole))
    kept = {var for position, var in enumerate(program.parameters) if position not in donated}
    program = fuse(program, machine, sizes, donations(program, donated), kept)
    return decompose(program, _with_kernels(backend, {NATIVE: _unused}))


def donations(program: ca.Program, donated: Sequence[int]) -> dict[Var, Var]:
    """For each output that takes a parameter's memory, that parameter. JAX pairs them in order."""
    waiting, pairs = [program.parameters[position] for position in donated], {}
    for output in program.outputs:
        if parameter := next((var for var in waiting if var.shape == output.shape), None):
            pairs[output] = parameter
            waiting.remove(parameter)
    return pairs


def _with_kernels(backend: ca.Backend, kernels: KernelTable) -> ca.Backend:
    extended = copy.copy(backend)
    extended.kernels = {**backend.kernels, **kernels}
    return extended


def _with_arrays(accepts: Callable[..., bool]) -> Callable[..., bool]:
    return lambda *shapes, **how: all(shape.size for shape in shapes) and accepts(*shapes, **how)


def _unused(*operands: Any, **attributes: Any) -> None:
    raise AssertionError("this only keeps an op from being decomposed")


def _widen(sizes: Sizes, f: Rewriter, call: Call) -> Sequence[ca.Value]:
    if call.op not in _WIDENED or call.operands[0].dtype not in _HALVES:
        return f.keep(call)
    (result,), attributes = call.shapes, dict(call.attributes)
    if "result_dtype" in attributes:
        attributes["result_dtype"] = dtypes.accumulator(result.dtype)
    *shapes, wide = (
        x.with_dtype(_wide(x.dtype)) for x in (*(x.shape for x in call.operands), result)
    )
    if kind_of_call(call.op, shapes, [wide], attributes, sizes) is not Kind.TUNED:
        return f.keep(call)
    operands = [f.convert(x, dtype=_wide(x.dtype)) for x in call.operands]
    return [f.convert(*f.keep(Call(call.op, operands, attributes, [wide])), dtype=result.dtype)]


def _wide(dtype: ca.DType) -> ca.DType:
    return dtypes.float32 if dtype in _HALVES else dtype
