"""Random ops. They have PyTorch's distributions and follow its seed, but draw other numbers."""

from collections.abc import Callable
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_bridges.torch.lowerings.table import Call, Number, lowers
from compute_bridges.torch.tensors import Unsupported


def _draw(call: Call, op: Callable[..., Any], dtype: ca.DType, **bounds: float) -> ca.Value:
    """Numbers for each element of the result, from the state that the whole graph passes on."""
    tracer = call.tracer
    if tracer.random_state is None:
        raise Unsupported("it is random, and inside a branch or a loop")
    shape = ca.Shape(dtype, call.out.dims)
    tracer.random_state, numbers = op(tracer.random_state, shape=shape, **bounds)
    result: ca.Value = numbers
    return result


def _floats(call: Call, op: Callable[..., Any], **bounds: float) -> ca.Value:
    parts = [_draw(call, op, dtypes.real_part(call.out.dtype), **bounds) for _ in range(2)]
    return call.f.complex(*parts) if call.out.dtype in dtypes.COMPLEX else parts[0]


@lowers("rand rand_like")
def _rand(call: Call, like: Any) -> ca.Value:
    return _floats(call, call.f.rng_uniform)


@lowers("uniform")
def _uniform(call: Call, like: ca.Value, low: float, high: float) -> ca.Value:
    if low == high:
        return call.f.full(call.cast(low), shape=call.out)
    return _floats(call, call.f.rng_uniform, low=low, high=high)


@lowers("prims::uniform")
def _uniform_of_sizes(call: Call, sizes: Any, *, low: float, high: float, stride: Any) -> ca.Value:
    return _uniform(call, sizes, low, high)


@lowers("randn randn_like")
def _randn(call: Call, like: Any) -> ca.Value:
    numbers = _floats(call, call.f.rng_normal)
    return numbers * 0.5**0.5 if numbers.dtype in dtypes.COMPLEX else numbers


@lowers("normal_functional prims::normal")
def _normal(call: Call, like: Any, mean: Number, std: Number) -> ca.Value:
    return call.wide(_randn(call, like)) * call.wide(std) + call.wide(mean)


@lowers("randint.default randint.generator")
def _randint_below(call: Call, high: int, sizes: Any) -> ca.Value:
    return _randint(call, 0, high, sizes)


@lowers("randint_like.default randint_like.low_dtype")
def _randint_like(call: Call, like: ca.Value, *bounds: int) -> ca.Value:
    return _randint(call, bounds[0] if len(bounds) > 1 else 0, bounds[-1], like)


@lowers("randint.low randint.low_generator")
def _randint(call: Call, low: int, high: int, sizes: Any) -> ca.Value:
    return _draw(call, call.f.rng_uniform, dtypes.int64, low=low, high=high)


@lowers("randperm")
def _randperm(call: Call, size: int) -> ca.Value:
    return call.f.argsort(_draw(call, call.f.rng_bit_generator, dtypes.uint64))


@lowers("bernoulli")
def _bernoulli(call: Call, x: ca.Value, chance: ca.Value | float | None = None) -> ca.Value:
    dtype = dtypes.float64 if x.dtype == dtypes.float64 else dtypes.float32
    given = call.cast(x if chance is None else chance, dtype)
    if not (isinstance(chance, float) and 0 <= chance <= 1):
        call.reject(~((given >= 0) & (given <= 1)), "expected probabilities from 0 to 1")
    return _draw(call, call.f.rng_uniform, dtype) < given


@lowers("native_dropout")
def _dropout(call: Call, x: ca.Value, chance: float, training: bool | None) -> Any:
    if training is False:
        return NotImplemented
    kept = _bernoulli(call, x, 1.0 - chance)
    return call.wide(x) * call.wide(kept) * call.wide(1 / (1 - chance) if chance < 1 else 0), kept
