"""Single ops in `float32`, each at a small, a large and an awkward size, beside the peers."""

import functools
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.contenders import EAGER, INDUCTOR, JAX, NUMPY, ONNX, OURS
from benchmarks.harness import Row
from benchmarks.ops import (
    convolutions,
    elementwise,
    indexing,
    norms,
    ordering,
    pools,
    products,
    reductions,
    runners,
)
from benchmarks.ops.op import Op
from xla_backend import XlaBackend

_FAMILIES = (convolutions, pools, norms, ordering, reductions, products, indexing, elementwise)
CASES: dict[str, Op] = {name: op for family in _FAMILIES for name, op in family.OPS.items()}
_BUDGET_SECONDS = 1.0


def row(name: str, backend: XlaBackend, contenders: Collection[str]) -> Row:
    op, rng = CASES[name], np.random.default_rng(0)
    arrays = [draw(rng) for draw in op.inputs]
    calls: dict[str, Callable[[], Any]] = {OURS: runners.ours(op, arrays, backend)}
    if JAX in contenders:
        calls[JAX] = runners.in_jax(op, arrays, backend.jax_device)
    for peer in (EAGER, INDUCTOR):
        if peer in contenders and op.torch:
            calls[peer] = runners.in_torch(op, arrays, compiled=peer == INDUCTOR)
    if ONNX in contenders and op.onnx:
        calls[ONNX] = runners.in_onnx(op, arrays)
    if NUMPY in contenders and op.numpy:
        calls[NUMPY] = functools.partial(op.numpy, *arrays)
    return Row(
        name,
        calls,
        budget=_BUDGET_SECONDS,
        expected=runners.ours(op, arrays, ca.get_backend("reference")) if op.reference else None,
        unchecked=[JAX] if op.reference else [],
        note=op.note,
    )
