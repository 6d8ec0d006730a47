"""Ops that make an array from nothing."""

import numpy as np
from jax.extend.mlir import ir

import compute_api as ca
from compute_api import dtypes, host
from compute_bridges.stablehlo.literals import read_literal
from compute_bridges.stablehlo.op import InexpressibleError, Op, Rule


def _constant(op: Op) -> ca.Value:
    if (array := read_literal(op.operation, op.shape)) is None:
        raise InexpressibleError("whose elements are elided, sparse or in a resource")
    return op.importer.constant(op.f, array, op.shape.dims)


def _constant_like(op: Op, x: ca.Value) -> ca.Value:
    attribute = op.attribute("value")
    if isinstance(attribute, (ir.FloatAttr, ir.IntegerAttr, ir.BoolAttr)):
        return op.f.full(np.array(attribute.value).astype(x.dtype), shape=x.shape)
    real, imaginary = str(attribute).partition(">")[0].split()[-2:]  # <:f32 1.0, 2.0>
    return op.f.full(
        host.as_array(complex(float(real[:-1]), float(imaginary)), x.dtype), shape=x.shape
    )


def _iota(op: Op, *sizes: ca.Value) -> ca.Value:
    shape, axis = op.shape, op.value("iota_dimension")
    counted = shape if shape.dtype in ca.OPS["iota"].dtypes else shape.with_dtype(dtypes.int32)
    return op.f.convert(op.f.iota(shape=counted, axis=axis), dtype=shape.dtype)


def _dimension_size(op: Op, x: ca.Value) -> ca.Value:
    return op.importer.constant(op.f, np.array(x.dims[op.value("dimension")], np.int32), ())


def _only_device(op: Op) -> ca.Value:
    return op.f.full(0, shape=op.shape)


RULES: dict[str, Rule] = {
    "chlo.constant": _constant,
    "chlo.constant_like": _constant_like,
    "stablehlo.constant": _constant,
    "stablehlo.dynamic_iota": _iota,
    "stablehlo.get_dimension_size": _dimension_size,
    "stablehlo.iota": _iota,
    "stablehlo.partition_id": _only_device,
    "stablehlo.replica_id": _only_device,
}
