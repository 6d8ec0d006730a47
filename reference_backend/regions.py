"""Runs regions on scalars, such as reducers and comparators, over whole arrays."""

import functools
from collections.abc import Callable

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.interpreter import Interpreter
from compute_api.ops.scalar_regions import apply_elementwise, is_elementwise, usual_ops
from compute_api.shapes import Dims

Arrays = tuple[HostArray, ...]


def usual_op(region: ca.BoundRegion) -> str | None:
    """The name of the op, if `region` is one usual op of its two arguments, such as "add".

    The others are "mul", "maximum", "minimum", "bitwise_and", "bitwise_or" and "bitwise_xor".
    """
    ops = usual_ops(region.program)
    return ops[0] if ops and len(ops) == 1 else None


def vectorised(region: ca.BoundRegion) -> Callable[..., Arrays]:
    """`region` as a function of arrays that broadcast, which gives a tuple of arrays.

    The results may be read-only views. Only a region with control flow, effects or arrays inside
    runs once for each element.
    """
    program = region.program
    count = len(program.parameters) - len(region.captures)

    @functools.lru_cache(maxsize=4)
    def for_dims(dims: Dims) -> Interpreter:
        f = ca.Builder(program.name)
        shapes = [var.shape for var in program.parameters]
        shapes[:count] = [shape.with_dims(dims) for shape in shapes[:count]]
        values = [f.parameter(f"x{i}", shape) for i, shape in enumerate(shapes)]
        results = apply_elementwise(f, ca.Region(program, tuple(values[count:])), *values[:count])
        return Interpreter(f.build(*results), region.interpreter.backend)

    def all_at_once(*arguments: HostArray) -> Arrays:
        arrays = np.broadcast_arrays(*arguments)
        return for_dims(arrays[0].shape)(*arrays, *region.captures)

    def one_by_one(*arguments: HostArray) -> Arrays:
        arrays = np.broadcast_arrays(*arguments)
        results = tuple(np.empty(arrays[0].shape, var.shape.dtype) for var in program.outputs)
        for index in np.ndindex(arrays[0].shape):
            elements = region(*[x[(*index, ...)] for x in arrays])
            for result, element in zip(results, elements, strict=True):
                result[index] = element
        return results

    return all_at_once if is_elementwise(program, count) else one_by_one
