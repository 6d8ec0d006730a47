"""Carries arrays between JAX and a backend. Each choice is made once, for a whole signature."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import jax
import numpy as np
from jax.extend.core.primitives import convert_element_type_p

import compute_api as ca


def shares_arrays(backend: ca.Backend) -> bool:
    """Whether the backend's own arrays are JAX's."""
    return isinstance(backend.memory, jax.Device)


def _is_key(aval: Any) -> bool:
    return bool(jax.numpy.issubdtype(aval.dtype, jax.dtypes.prng_key))


def _inside(x: Any) -> Any:
    """The array in a ref or a key. It is a real one, even while JAX traces the caller."""
    with jax.core.eval_context():
        return x[...] if isinstance(x, jax.Ref) else jax.random.key_data(x)


def reader(backend: ca.Backend, like: Any, aval: Any, shape: ca.Shape) -> Callable[[Any], Any]:
    """Makes an executable's argument, of `shape`, from any leaf that is `like` this one."""
    if isinstance(like, jax.Ref) or _is_key(aval):
        inner = _inside(like)
        read = reader(backend, inner, jax.typeof(inner), shape)
        return lambda x: read(_inside(x))
    if aval.dtype == jax.dtypes.float0:
        return lambda x: np.zeros(shape.dims, shape.dtype)
    if (
        isinstance(like, jax.Array)
        and shares_arrays(backend)
        and like.devices() == {backend.memory}
    ):
        return lambda x: ca.Buffer(backend, x, shape)
    if isinstance(like, int):  # NumPy refuses one that does not fit, as JAX does.
        return lambda x: np.array(x, shape.dtype)
    return lambda x: np.asarray(x).astype(shape.dtype, copy=False)


def kept(backend: ca.Backend, argument: Any) -> ca.Buffer:
    """What a reader gave, as a buffer that lasts even if its array is donated or deleted."""
    if isinstance(argument, ca.Buffer):
        with suppress(ca.NotSupportedError):  # JAX neither frees nor reuses memory that is on loan.
            return backend.from_dlpack(argument.native)
    return backend.buffer(np.asarray(argument))


def writer(backend: ca.Backend, aval: Any) -> Callable[[ca.Buffer], Any]:
    """Makes what `jax.jit` would return from a result."""
    if aval.dtype == jax.dtypes.float0:
        return lambda buffer: np.zeros(aval.shape, aval.dtype)
    plain = operator.attrgetter("native") if shares_arrays(backend) else _copied_to_jax
    if _is_key(aval):
        kind = jax.random.key_impl(jax.random.key(0, dtype=aval.dtype))
        return lambda buffer: jax.random.wrap_key_data(plain(buffer), impl=kind)
    if aval.weak_type:  # It then takes the dtype of whatever it is combined with.
        options = {"new_dtype": aval.dtype, "weak_type": True, "sharding": None}
        return lambda buffer: convert_element_type_p.bind(plain(buffer), **options)
    return plain


def _copied_to_jax(buffer: ca.Buffer) -> jax.Array:
    result: jax.Array = jax.device_put(np.array(buffer))
    return result
