"""JAX primitives that go straight to our ops, since their StableHLO hides what they are.

A rule is called as `rule(f, *operands, **params)`, with the params of the primitive.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.ordering import take_along
from compute_bridges import ordering
from compute_bridges.pooling import as_pool


def _sort(
    f: ca.Function, *operands: ca.Value, dimension: int, num_keys: int, **_: Any
) -> Sequence[ca.Value]:
    if len(operands) == 1 and operands[0].dtype not in dtypes.COMPLEX:
        return [ordering.sort(f, operands[0], dimension)]
    keys = [
        part
        for x in operands[:num_keys]
        for part in ([f.real(x), f.imag(x)] if x.dtype in dtypes.COMPLEX else [x])
    ]
    order = ordering.argsort(f, keys.pop(), dimension)
    for key in reversed(keys):  # The sort is stable, so the most important key goes last.
        within = ordering.argsort(f, take_along(f, key, order, dimension), dimension)
        order = take_along(f, order, within, dimension)
    return [take_along(f, x, order, dimension) for x in operands]


def _argsort(
    f: ca.Function, x: ca.Value, places: ca.Value, *, dimension: int, **_: Any
) -> Sequence[ca.Value]:
    """A sort of `x` beside an iota."""
    order = ordering.argsort(f, x, dimension)
    return take_along(f, x, order, dimension), f.convert(order, dtype=places.dtype)


def _approximate_top(
    f: ca.Function, x: ca.Value, *, size: int, reduction_dimension: int, is_max_k: bool, **_: Any
) -> Sequence[ca.Value]:
    """The exact answer, as on JAX's CPU."""
    order = ordering.argsort(f, x, reduction_dimension, descending=is_max_k)
    order = f.slice_in_dim(order, stop=size, axis=reduction_dimension)
    return take_along(f, x, order, reduction_dimension % x.rank), order


def _position(
    name: str, f: ca.Function, x: ca.Value, *, axes: Sequence[int], index_dtype: Any
) -> ca.Value:
    return f.convert(getattr(f, name)(x, axis=axes[0]), dtype=index_dtype)


def _scan(name: str, f: ca.Function, x: ca.Value, *, axis: int, reverse: bool) -> Any:
    return getattr(f, name)(x, axis=axis, reverse=reverse)


def _cholesky(f: ca.Function, a: ca.Value) -> ca.Value:
    return f.cholesky(a)


def _triangular_solve(
    f: ca.Function, a: ca.Value, b: ca.Value, *, transpose_a: bool, conjugate_a: bool, **form: bool
) -> ca.Value:
    return f.triangular_solve(f.conj(a) if conjugate_a else a, b, transpose=transpose_a, **form)


def _max_pool_gradient(f: ca.Function, grad: ca.Value, x: ca.Value, **windows: Any) -> ca.Value:
    def as_jax_does(f: ca.Function) -> ca.Value:
        padding = windows["padding"]
        result = f.select_and_scatter(
            lambda f, a, b: a >= b,
            lambda f, a, b: a + b,
            f.pad(x, -math.inf, padding=padding),
            grad,
            0,
            window=windows["window"],
            strides=windows["strides"],
        )
        return f.pad(result, 0, padding=[(-low, -high) for low, high in padding])

    # There, padding can win a window of -inf, and a NaN gives way to the next element.
    is_usual = f.reduce_and(x > -math.inf)
    pool = as_pool(windows) or {}
    result: ca.Value = f.cond(is_usual, lambda f: f.max_pool_gradient(grad, x, **pool), as_jax_does)
    return result


_RULES: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(_position, name) for name in ("argmax", "argmin")},
    **{name: functools.partial(_scan, name) for name in ("cummax", "cummin", "cumprod", "cumsum")},
    "cholesky": _cholesky,
    "erfc": lambda f, x, **_: f.erfc(x),  # Newer versions of JAX lower it to a polynomial.
    "sort": _sort,
    "triangular_solve": _triangular_solve,
}


def rule_for(equation: Any, producer: Callable[[Any], Any]) -> Callable[..., Any] | None:
    """`code(f, *operands)` for a jaxpr's `equation`, or None if its StableHLO will do."""
    name = equation.primitive.name
    if name == "approx_top_k":
        size = equation.outvars[0].aval.shape[equation.params["reduction_dimension"]]
        return functools.partial(_approximate_top, size=size, **equation.params)
    if name == "select_and_scatter_add":
        return _pool_gradient_rule(equation.invars[1].aval.dtype, **equation.params)
    if name not in _RULES:
        return None
    allowed = dtypes.ALL if name == "sort" else ca.OPS[name].dtypes
    if not all(x.aval.dtype in allowed for x in equation.invars):
        return None
    rule = _argsort if name == "sort" and _is_argsort(equation, producer) else _RULES[name]
    return functools.partial(rule, **equation.params)


def _pool_gradient_rule(dtype: Any, **params: Any) -> Callable[..., Any] | None:
    windows: dict[str, Any] = {
        "window": list(params["window_dimensions"]),
        "strides": list(params["window_strides"]),
        "padding": [[int(low), int(high)] for low, high in params["padding"]],
    }
    is_maximum = params["select_prim"].name == "ge" and dtype in dtypes.FLOAT
    is_pool = is_maximum and as_pool(windows) is not None
    return functools.partial(_max_pool_gradient, **windows) if is_pool else None


def _is_argsort(sort: Any, producer: Callable[[Any], Any]) -> bool:
    if len(sort.invars) != 2 or sort.params["num_keys"] != 1:
        return False
    x, source = sort.invars[0], producer(sort.invars[1])
    if source is None or source.primitive.name != "iota" or x.aval.dtype in dtypes.COMPLEX:
        return False
    return bool(source.params["dimension"] == sort.params["dimension"])
