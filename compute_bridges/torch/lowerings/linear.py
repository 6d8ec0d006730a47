"""Matrix products."""

import compute_api as ca
from compute_api import dtypes
from compute_bridges.torch.lowerings.table import Call, Number, lowers


@lowers("bmm.default dot mm.default mv")
def _product(call: Call, x: ca.Value, y: ca.Value) -> ca.Value:
    return call.f.matmul(x, y)


@lowers("addmm.default addmv baddbmm.default")
def _product_added(
    call: Call, offset: ca.Value, x: ca.Value, y: ca.Value, *, beta: Number, alpha: Number
) -> ca.Value:
    result = call.f.matmul(x, y, result_dtype=dtypes.accumulator(x.dtype))
    if alpha != 1:
        result = result * call.wide(alpha)
    if beta == 0:  # The offset is then not read, so a NaN in it does not show.
        return result
    return result + (call.wide(offset) if beta == 1 else call.wide(offset) * call.wide(beta))


@lowers("_int_mm")
def _integer_product(call: Call, x: ca.Value, y: ca.Value) -> ca.Value:
    return call.f.matmul(call.cast(x), call.cast(y))


@lowers("linalg_solve_triangular")
def _solve_triangular(
    call: Call, a: ca.Value, b: ca.Value, *, upper: bool, left: bool, unitriangular: bool
) -> ca.Value:
    return call.f.triangular_solve(
        a, b, left_side=left, lower=not upper, unit_diagonal=unitriangular
    )
