"""Guards for sorts."""

from collections.abc import Callable

from jax import Array, lax

import compute_api as ca
from compute_api import dtypes
from xla_backend.guards.movement import from_bits, to_bits
from xla_backend.kernels.ordering import argsort, sort


class RegionOnBits(ca.BoundRegion):
    """`region`, for arguments and results whose floats may travel as integers."""

    def __init__(self, region: ca.BoundRegion) -> None:
        super().__init__(region.interpreter, region.captures)

    def __call__(self, *arguments: Array) -> tuple[Array, ...]:
        pairs = zip(arguments, self.program.parameters, strict=False)
        results = super().__call__(*[from_bits(x, var.shape.dtype) for x, var in pairs])
        return tuple(map(to_bits, results))


def sort_bits(
    plain: Callable[..., tuple[Array, ...]], *operands: Array, comparator: ca.BoundRegion, axis: int
) -> tuple[Array, ...]:
    # Besides what `movement.py` describes, XLA's routine for a plain `<` zeroes subnormals.
    bits = [
        lax.bitcast_convert_type(x, dtypes.unsigned_like(x.dtype)) if x.dtype in dtypes.FLOAT else x
        for x in map(to_bits, operands)
    ]
    results = plain(*bits, comparator=RegionOnBits(comparator), axis=axis)
    return tuple(from_bits(y, x.dtype) for x, y in zip(operands, results, strict=True))


def top_k_by_sorting(
    plain: Callable[..., tuple[Array, Array]], x: Array, *, k: int, axis: int
) -> tuple[Array, ...]:
    # XLA's own GPU kernel compares with `>`, which misplaces NaNs and ties the two zeros.
    whole = (kernel(x, axis=axis, descending=True) for kernel in (sort, argsort))
    return tuple(lax.slice_in_dim(y, 0, k, axis=axis) for y in whole)


CPU_GUARDS = {"sort_by": sort_bits}
CUDA_GUARDS = {"top_k": top_k_by_sorting}
