"""Runs an op on transposed operands, and transposes its results back."""

from collections.abc import Sequence
from typing import Any

import compute_api as ca
from compute_api.builder import Builder
from compute_api.program import Node, Program, Region, Var, map_regions
from compute_api.shapes import Dims
from xla_backend.passes.editing import Editor, Replacement, edit, holds
from xla_backend.passes.simplification import simplify

_ELEMENTWISE = """
    abs add bitwise_and bitwise_not bitwise_or bitwise_xor ceil clamp convert cos div equal erf erfc
    exp expm1 floor gelu greater greater_equal is_finite is_inf is_nan lerp less less_equal log
    log1p logical_and logical_not logical_or logical_xor logistic maximum minimum mul neg not_equal
    pow reduce_precision round round_even rsqrt sign silu sin sqrt sub tanh where
"""
_ALONG_AN_AXIS = """
    batch_norm_gradient batch_norm_inference batch_norm_training concatenate layer_norm log_softmax
    rms_norm softmax
"""
_WINDOWS = {"avg_pool", "max_pool", "max_pool_gradient", "reduce_window", "select_and_scatter"}
_REDUCTIONS = {f"reduce_{name}" for name in ("and", "max", "mean", "min", "or", "sum")}
_OPS = {*_ELEMENTWISE.split(), *_ALONG_AN_AXIS.split(), *_REDUCTIONS, "pad", "reverse", "slice"}
# The attributes with an entry for each axis.
_PER_AXIS = {"base_dilation", "padding", "starts", "stops", "strides", "window", "window_dilation"}


def can_transpose(node: Node, order: Dims) -> bool:
    """Whether `transposed` takes `node`."""
    if node.op == "cond":  # Both bridges put the gradient of a max pool in one.
        return any(holds(region.program, {"max_pool_gradient"}) for region in node.regions)
    if node.operands and node.operands[0].shape.rank != len(order):
        return False
    if node.op in _WINDOWS:  # The order of a window's taps decides its ties.
        moving = [axis for axis in order if node.attributes["window"][axis] > 1]
        return moving == sorted(moving)
    return node.op in _OPS


def transposed(f: Editor, node: Node, order: Dims) -> Sequence[ca.Value]:
    """The results of `node`, computed with the axes of its arrays in `order`."""

    def moved(variables: Sequence[Var]) -> tuple[ca.Value, ...]:
        return tuple(_moved(f, f.value(var), order) for var in variables)

    def moved_region(region: Region[Var]) -> Region[ca.Value]:
        if node.op == "cond":
            return Region(_moved_branch(region.program, order), moved(region.captures))
        return Region(region.program, tuple(map(f.value, region.captures)))

    attributes = {name: _attribute(name, item, order) for name, item in node.attributes.items()}
    attributes = dict(map_regions(attributes, moved_region))
    result_order = order
    if node.op in _REDUCTIONS:
        kept = [axis for axis in order if axis not in node.attributes["axes"]]
        result_order = tuple(sorted(kept).index(axis) for axis in kept)
    shapes = [_moved_shape(var.shape, result_order) for var in node.results]
    results = f.emit(node.op, moved(node.operands), attributes, shapes)
    return [_moved(f, x, inverse(result_order)) for x in results]


def inverse(order: Dims) -> Dims:
    """The transposition that undoes `order`."""
    return tuple(order.index(axis) for axis in range(len(order)))


def _moved(f: ca.Function, x: ca.Value, order: Dims) -> ca.Value:
    """Scalars and the vectors of a norm have another rank, and stay."""
    return f.transpose(x, axes=order) if x.rank == len(order) else x


def _moved_shape(shape: ca.Shape, order: Dims) -> ca.Shape:
    return shape.with_dims(shape.dims[a] for a in order) if shape.rank == len(order) else shape


def _attribute(name: str, item: Any, order: Dims) -> Any:
    if name in _PER_AXIS:
        return tuple(item[axis] for axis in order)
    if name == "axes":
        return tuple(sorted(order.index(axis) for axis in item))
    return order.index(item) if name in ("axis", "feature_axis") else item


def _moved_branch(program: Program, order: Dims) -> Program:
    def rule(f: Editor, node: Node) -> Replacement:
        return transposed(f, node, order) if can_transpose(node, order) else None

    f = Builder(program.name)
    parameters = [f.parameter(x.name, _moved_shape(x.shape, order)) for x in program.parameters]
    outputs = edit(program, rule).replay(f, *[_moved(f, x, inverse(order)) for x in parameters])
    return simplify(f.build(*[_moved(f, x, order) for x in outputs]))
