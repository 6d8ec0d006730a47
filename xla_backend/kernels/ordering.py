"""Sorts. XLA compares subnormals as zeros, so floats are sorted by integer keys."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType
from xla_backend.embedded_regions import stands_alone


def argsort(x: Array, *, axis: int, descending: bool) -> Array:
    keys = ~_keys(x) if descending else _keys(x)
    positions = lax.broadcasted_iota(np.int32, x.shape, axis)
    return lax.sort((keys, positions), axis, is_stable=True, num_keys=1)[1]


def sort(x: Array, *, axis: int, descending: bool) -> Array:
    keys = ~_keys(x) if descending else _keys(x)
    if x.dtype in dtypes.ANY_FLOAT:  # NaNs share a key, so the bits have to come along.
        _, result = lax.sort((keys, _as_integers(x)), axis, is_stable=True, num_keys=1)
    else:
        result = lax.sort(keys, axis, is_stable=False)
        result = ~result if descending else result
    return _from_integers(result, x.dtype)


def top_k(x: Array, *, k: int, axis: int) -> tuple[Array, Array]:
    # XLA's quick routine takes rows of `float32`, in their total order.
    lines = jnp.moveaxis(_as_integers(x), axis, -1)
    rows = lines.reshape(-1, x.shape[axis])
    floats = _from_integers(rows, x.dtype)
    if x.dtype == dtypes.float32:
        scores = _from_integers(jnp.where(jnp.isnan(floats), 0x7FC00000, rows), x.dtype)
    else:
        scores = _keys(floats).astype(np.float32)
    _, indices = lax.top_k(scores, k)
    values = jnp.take_along_axis(rows, indices, 1, mode="clip")
    values, indices = (
        jnp.moveaxis(a.reshape(*lines.shape[:-1], k), -1, axis) for a in (values, indices)
    )
    return _from_integers(values, x.dtype), indices


def _fits_float32(x: ca.Shape, *, k: int, axis: int) -> bool:
    return k > 0 and x.size > 0 and (x.dtype == dtypes.float32 or x.dtype.itemsize <= 2)


def _as_integers(x: Array) -> Array:
    """The bits of floats, or else the values, in an integer dtype that has arithmetic."""
    if x.dtype in dtypes.ANY_FLOAT:
        return lax.bitcast_convert_type(x, dtypes.signed_like(x.dtype))
    return x if x.dtype in dtypes.INTEGER else x.astype(np.int8)


def _from_integers(x: Array, dtype: DType) -> Array:
    return lax.bitcast_convert_type(x, dtype) if dtype in dtypes.ANY_FLOAT else x.astype(dtype)


def _keys(x: Array) -> Array:
    bits = _as_integers(x)
    if x.dtype not in dtypes.ANY_FLOAT:
        return bits
    most = dtypes.highest(bits.dtype)
    return jnp.where(lax.ne(x, x), most, jnp.where(bits < 0, bits ^ most, bits))


def sort_by(*operands: Array, comparator: ca.BoundRegion, axis: int) -> tuple[Array, ...]:
    return tuple(_sort_by_p.bind(*operands, comparator=comparator, axis=axis))


def _lower_sort_by(
    ctx: mlir.LoweringRuleContext, *operands: Any, comparator: ca.BoundRegion, axis: int
) -> Sequence[Any]:
    types = [ir.RankedTensorType(x.type) for x in operands]
    op = stablehlo.SortOp(types, operands, dimension=axis, is_stable=True)
    scalars = [ir.RankedTensorType.get([], t.element_type) for t in types for _ in "ab"]
    block = op.comparator.blocks.append(*scalars)
    inner = ctx.replace(
        primitive=None,
        avals_in=[aval.update(shape=()) for aval in ctx.avals_in for _ in "ab"],
        avals_out=[ShapedArray((), dtypes.bool_)],
    )
    with ir.InsertionPoint(block):
        lowering = mlir.lower_fun(lambda *pairs: comparator(*pairs), multiple_results=True)
        stablehlo.return_(list(lowering(inner, *block.arguments)))
    return list(op.results)


# `lax.sort` takes no comparator.
_sort_by_p = Primitive("sort_by")
_sort_by_p.multiple_results = True
_sort_by_p.def_abstract_eval(lambda *operands, comparator, axis: operands)
mlir.register_lowering(_sort_by_p, _lower_sort_by)

KERNELS = {
    "argsort": argsort,
    "sort": sort,
    "sort_by": ca.Kernel(sort_by, accepts=lambda *_, comparator, axis: stands_alone(comparator)),
    "top_k": ca.Kernel(top_k, accepts=_fits_float32),
}
