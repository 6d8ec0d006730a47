"""Sorts as JAX and PyTorch define them: like ours, but -0 ties with +0."""

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.ordering import take_along


def with_tied_zeros(f: ca.Function, x: ca.Value) -> ca.Value:
    """A key that orders as `x` does. Its subnormals stay apart, on any backend."""
    return f.where(_is_negative_zero(f, x), 0, x) if x.dtype in dtypes.ANY_FLOAT else x


def argsort(f: ca.Function, x: ca.Value, axis: int, descending: bool = False) -> ca.Value:
    """The stable order of `x` along `axis`, as `int32`."""
    return f.argsort(with_tied_zeros(f, x), axis=axis, descending=descending)


def sort(f: ca.Function, x: ca.Value, axis: int, descending: bool = False) -> ca.Value:
    """`x` in that order. Only an array with a -0 in it needs the detour through `argsort`."""
    if x.dtype not in dtypes.ANY_FLOAT:
        return f.sort(x, axis=axis, descending=descending)
    return f.cond(
        f.reduce_max(_is_negative_zero(f, x)),
        lambda f: take_along(f, x, argsort(f, x, axis, descending), axis % x.rank),
        lambda f: f.sort(x, axis=axis, descending=descending),
    )


def _is_negative_zero(f: ca.Function, x: ca.Value) -> ca.Value:
    bits = f.bitcast(x, dtype=dtypes.signed_like(x.dtype))
    return f.equal(bits, dtypes.lowest(bits.dtype))
