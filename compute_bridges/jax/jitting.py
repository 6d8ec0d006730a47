"""`jit`: traces a JAX function once for each signature, and runs it on a backend."""

from __future__ import annotations

import functools
import inspect
import threading
import types
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypedDict, Unpack, overload

import jax
import numpy as np
from jax._src.config import trace_context  # Every setting that `jax.jit` traces again for.
from jaxlib.xla_client import ArrayImpl

import compute_api as ca
from compute_api.jitting import MAX_SPECIALISATIONS
from compute_api.selection import BackendLike
from compute_bridges.jax.calling import Traced, caller
from compute_bridges.jax.tracing import to_program

_is_tracing = ContextVar("is_tracing", default=False)
_SCALARS = (bool, int, float, complex)


class Jitted:
    """What `jit` returns."""

    def __init__(
        self, function: Callable[..., Any], backend: BackendLike | None = None, **options: Any
    ) -> None:
        if not callable(function):
            raise ca.ArgumentError(f"jit expects a function, got {function!r:.60}")
        options = {name: _as_tuple(x) for name, x in options.items() if x is not None}
        self._jax_jitted = jax.jit(function, **options)
        functools.update_wrapper(self, function, updated=())
        self._name = getattr(function, "__name__", "jitted")
        self._config = backend
        self._backend: ca.Backend | None = None
        self._static = _static_places(
            function, options.get("static_argnums"), options.get("static_argnames")
        )
        self._calls: dict[Hashable, Callable[[Sequence[Any]], Any]] = {}
        self._last: tuple[Hashable, Any] = None, None
        self._compiling = threading.RLock()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _is_tracing.get():  # It becomes part of the outer function.
            return self._jax_jitted(*args, **kwargs)
        backend = self._backend or self._choose_backend()
        dynamic, static = self._split(args, kwargs) if self._static else ((args, kwargs), ())
        leaves, tree = jax.tree_util.tree_flatten(dynamic)
        key = (backend, tree, static, trace_context(), *map(_kind, leaves))
        last_key, call = self._last
        if key != last_key:  # Its parts are mostly the same objects, so this beats hashing them.
            call = self._calls.get(key) or self._compile(key, backend, leaves, args, kwargs)
            self._last = key, call
        return call(leaves)

    def program(self, /, *args: Any, **kwargs: Any) -> ca.Program:
        """The program of such a call. It takes the arrays closed over, and then the leaves."""
        return self._trace(args, kwargs).program

    def _choose_backend(self) -> ca.Backend:
        backend = ca.get_backend(self._config)
        if self._config is not None:
            self._backend = backend
        return backend

    def _split(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, Any]:
        """The arguments with None for each static one, and those."""
        positional, named = list(args), dict(kwargs)
        static: list[tuple[int | str, Any]] = []
        for place in self._static:
            if place in named:
                static.append((place, named.pop(str(place))))
            elif isinstance(place, int) and -len(args) <= place < len(args):
                static.append((place, args[place]))
                positional[place] = None
        for place, item in static:
            try:
                hash(item)
            except TypeError:
                raise ca.ArgumentError(
                    f"{self._name}: static argument {place!r} must be hashable, got {item!r:.60}"
                ) from None
        return (positional, named), tuple((place, type(x), x) for place, x in static)

    def _trace(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Traced:
        token = _is_tracing.set(True)
        try:
            traced = self._jax_jitted.trace(*args, **kwargs)
        finally:
            _is_tracing.reset(token)
        closed, leaves = traced.jaxpr, jax.tree.leaves(traced.args_info)
        if len(closed.in_avals) > len(leaves):  # A tracer that it closes over becomes an input.
            raise _inside_a_transformation()
        names = [f"const{i}" for i in range(len(closed.consts))]
        names += [f"arg{i}" for i in range(len(closed.in_avals))]
        donated = [False] * len(closed.consts) + [x.donated for x in leaves]
        return Traced(to_program(closed, self._name, names), closed, traced.out_tree, donated)

    def _compile(
        self,
        key: Hashable,
        backend: ca.Backend,
        leaves: Sequence[Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> Callable[[Sequence[Any]], Any]:
        with self._compiling:
            if key not in self._calls:
                call = caller(backend, self._trace(args, kwargs), leaves)
                if len(self._calls) >= MAX_SPECIALISATIONS:
                    del self._calls[next(iter(self._calls))]
                self._calls[key] = call
            return self._calls[key]


def _kind(leaf: Any) -> object:
    """All that a trace, or the way to the device, may depend on."""
    if type(leaf) is ArrayImpl:  # JAX's own `isinstance` is slow.
        return leaf.aval, leaf.sharding
    if type(leaf) is np.ndarray:
        return leaf.shape, leaf.dtype
    if isinstance(leaf, jax.core.Tracer):
        raise _inside_a_transformation()
    if isinstance(leaf, jax.Array):
        return leaf.aval, leaf.sharding
    return type(leaf) if type(leaf) in _SCALARS else jax.typeof(leaf)


def _inside_a_transformation() -> ca.ScopeError:
    return ca.ScopeError(
        "this function runs on a backend, so JAX cannot trace through it; put jit outermost, as in "
        "jit(jax.grad(f))"
    )


def _as_tuple(places: Any) -> tuple[Any, ...]:
    return (*places,) if isinstance(places, Iterable) and not isinstance(places, str) else (places,)


def _static_places(function: Callable[..., Any], numbers: Any, names: Any) -> frozenset[int | str]:
    """The positions and names of the static arguments. Given one kind, JAX infers the other."""
    places = {*map(int, numbers or ()), *(names or ())}
    if places and (numbers is None or names is None):
        with suppress(ValueError):  # A built-in function may have no signature.
            for i, formal in enumerate(inspect.signature(function).parameters.values()):
                if formal.kind is formal.POSITIONAL_OR_KEYWORD and places & {i, formal.name}:
                    places |= {i, formal.name}
    return frozenset(places)


class _Options(TypedDict, total=False):
    backend: BackendLike | None
    static_argnums: int | Sequence[int] | None
    static_argnames: str | Sequence[str] | None
    donate_argnums: int | Sequence[int] | None
    donate_argnames: str | Sequence[str] | None


@overload
def jit(function: Callable[..., Any], /, **options: Unpack[_Options]) -> Jitted: ...
@overload
def jit(**options: Unpack[_Options]) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(
    function: Callable[..., Any] | None = None, /, **options: Unpack[_Options]
) -> Jitted | Callable[[Callable[..., Any]], Jitted]:
    """As `jax.jit`, but the function runs on `backend`: by default, the active one at each call.

    The other options are `static_argnums`, `static_argnames`, `donate_argnums`, `donate_argnames`.

    >>> import jax.numpy as jnp
    >>> jit(jax.grad(lambda x: jnp.sum(x / 41)), backend="reference")(jnp.ones(1)) * 41
    Array([1.], dtype=float32)
    """
    if unknown := sorted(options.keys() - _Options.__annotations__.keys()):
        raise ca.ArgumentError(
            f"jit has no option {unknown}; expected {[*_Options.__annotations__]}"
        )
    wrap = functools.partial(Jitted, **options)
    return wrap if function is None else wrap(function)
