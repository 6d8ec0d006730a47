"""`jit`: builds and compiles a Python function for the arguments that it is called with."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypedDict, TypeVar, Unpack, overload

import numpy as np

from compute_api import host, trees
from compute_api.backend import Backend
from compute_api.buffer import Buffer
from compute_api.builder import Builder
from compute_api.dtypes import HostArray
from compute_api.errors import ArgumentError, ComputeError
from compute_api.executable import Executable
from compute_api.program import Program
from compute_api.selection import BackendLike, get_backend
from compute_api.shapes import Shape
from compute_api.value import Value, is_value

MAX_SPECIALISATIONS = 256

Results = TypeVar("Results", covariant=True)


class _Static(NamedTuple):
    kind: type  # Keeps 1, 1.0 and True apart.
    text: str  # Keeps 0.0 and -0.0 apart, inside tuples too.
    value: Hashable


class Jitted(Generic[Results]):
    """What `jit` returns. Call it as the function was written, less the leading `Function`."""

    __wrapped__: Callable[..., Any]

    def __init__(
        self,
        function: Callable[..., Any],
        backend: BackendLike | None,
        donate: str | Iterable[str],
        static: str | Iterable[str],
    ) -> None:
        if not callable(function):
            raise ArgumentError(f"jit expects a function, got {function!r}")
        functools.update_wrapper(self, function)
        self._function = function
        self._name = getattr(function, "__name__", "jitted")
        self._config = backend
        self._backend: Backend | None = None
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters:
            raise ArgumentError(f"jit: {self._name} must take a Function as its first parameter")
        self._first, self._signature = parameters[0].name, inspect.Signature(parameters[1:])
        self._donate = self._parameter_names("donate", donate)
        self._static = self._parameter_names("static", static)
        if both := self._donate & self._static:
            raise ArgumentError(f"jit: {sorted(both)} cannot be both static and donated")
        simple = not self._static and all(p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
        self._arity = len(parameters) - 1 if simple else -1
        self._compiled: dict[Hashable, tuple[Executable, Hashable]] = {}
        self._compiling = threading.RLock()

    def __call__(self, *args: Any, **kwargs: Any) -> Results:
        backend = self._backend or self._choose_backend()
        if len(args) == self._arity and not kwargs:
            # Bare arrays, given by position. One more Python call here would show in the timings.
            key: list[object] = [backend]
            for x in args:
                if type(x) is Buffer:
                    key.append(x.shape.key)
                elif type(x) is np.ndarray:
                    key.append((x.dtype, x.shape))
                else:
                    break
            else:
                executable, structure = self._compiled.get(tuple(key)) or self._compile(
                    tuple(key), backend, args, kwargs
                )
                results = executable(*args)
                if structure is trees.LEAF:
                    return results[0]  # type: ignore[return-value]
                return trees.unflatten(structure, iter(results))  # type: ignore[no-any-return]
        return self._call_on_trees(backend, args, kwargs)  # type: ignore[no-any-return]

    def program(self, *args: Any, **kwargs: Any) -> Program:
        """The program that a call with these arguments runs. A `Shape` may stand for an array."""
        return self._build(*self._flatten(args, kwargs))[0]

    def _call_on_trees(self, backend: Backend, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        leaves: list[Any] = []
        is_positional = len(args) == self._arity and not kwargs
        structures = trees.flatten(args, leaves) if is_positional else None
        if structures is None or not trees.are_arrays(leaves):  # Binding and converting are slow.
            structures, leaves = self._flatten(args, kwargs)
        shapes = [x.shape.key if type(x) is Buffer else _shape_key(x) for x in leaves]
        key = (backend, structures, *shapes)
        executable, structure = self._compiled.get(key) or self._compile(key, backend, args, kwargs)
        return trees.unflatten(structure, iter(executable(*leaves)))

    def _choose_backend(self) -> Backend:
        backend = get_backend(self._config)
        if self._config is not None:
            self._backend = backend
        return backend

    def _parameter_names(self, option: str, names: str | Iterable[str]) -> frozenset[str]:
        given = (
            list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        )
        valid = list(self._signature.parameters)
        for name in given:
            if name not in valid:
                raise ArgumentError(f"jit: {option} names {name!r}; expected one of {valid}")
        return frozenset(given)

    def _flatten(
        self, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> tuple[tuple[tuple[str, Hashable], ...], list[Any]]:
        """The structure or static value of each argument given, and all of the arrays."""
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            names = ", ".join(self._signature.parameters)
            hint = f"its first parameter, {self._first!r}, gets the Function"
            raise ArgumentError(f"{self._name}({names}): {error} ({hint})") from None
        structures, leaves = [], []  # type: list[tuple[str, Hashable]], list[Any]
        for name, item in bound.arguments.items():
            start = len(leaves)
            try:
                structure = _static(item) if name in self._static else trees.flatten(item, leaves)
                if any(map(is_value, leaves[start:])):
                    raise ArgumentError(
                        "got a value of a program that is being built; expected an array "
                        "(to add this function's ops to that program, call its __wrapped__(f, ...))"
                    )
                leaves[start:] = [
                    x if isinstance(x, (Buffer, Shape)) else host.as_array(x)
                    for x in leaves[start:]
                ]
            except ComputeError as error:
                raise type(error)(f"{self._name}: argument {name!r}: {error}") from None
            structures.append((name, structure))
        return tuple(structures), leaves

    def _build(
        self, structures: Sequence[tuple[str, Hashable]], leaves: Sequence[Any]
    ) -> tuple[Program, Hashable, list[str]]:
        """The program, the structure of its results, and the names of the donated parameters."""
        f = Builder(self._name)
        shapes = (Shape(*_shape_key(x)) for x in leaves)
        bound, donated = self._signature.bind_partial(), []
        for name, structure in structures:
            if isinstance(structure, _Static):
                bound.arguments[name] = structure.value
                continue
            names = trees.leaf_names(name, structure)
            values = [f.parameter(leaf, next(shapes)) for leaf in names]
            bound.arguments[name] = trees.unflatten(structure, iter(values))
            donated += names if name in self._donate else []
        outputs: list[Any] = []
        result = trees.flatten(self._function(f, *bound.args, **bound.kwargs), outputs)
        return f.build(*outputs), result, donated

    def _compile(
        self, key: Hashable, backend: Backend, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> tuple[Executable, Hashable]:
        with self._compiling:
            if key not in self._compiled:
                program, structure, donated = self._build(*self._flatten(args, kwargs))
                if len(self._compiled) >= MAX_SPECIALISATIONS:
                    del self._compiled[next(iter(self._compiled))]
                self._compiled[key] = backend.compile(program, donate=donated), structure
            return self._compiled[key]


def _static(item: Any) -> _Static:
    try:
        hash(item)
    except TypeError:
        raise ArgumentError(f"a static argument must be hashable, got {item!r:.60}") from None
    return _Static(
        type(item), repr(item) if host.is_untyped(item) or np.isscalar(item) else "", item
    )


def _shape_key(x: Any) -> Any:
    if isinstance(x, Buffer):
        return x.shape.key
    return x.key if isinstance(x, Shape) else (x.dtype, x.shape)


class _Options(TypedDict, total=False):
    backend: BackendLike | None
    donate: str | Iterable[str]
    static: str | Iterable[str]


class _Decorator(Protocol):
    """Types a call's results as buffers, where the function's are values in a flat container."""

    @overload
    def __call__(self, function: Callable[..., Value], /) -> Jitted[Buffer]: ...
    @overload
    def __call__(
        self, function: Callable[..., tuple[Value, ...]], /
    ) -> Jitted[tuple[Buffer, ...]]: ...
    @overload
    def __call__(
        self, function: Callable[..., dict[str, Value]], /
    ) -> Jitted[dict[str, Buffer]]: ...
    @overload
    def __call__(self, function: Callable[..., Any], /) -> Jitted[Any]: ...


@overload
def jit(function: Callable[..., Value], **options: Unpack[_Options]) -> Jitted[Buffer]: ...
@overload
def jit(
    function: Callable[..., tuple[Value, ...]], **options: Unpack[_Options]
) -> Jitted[tuple[Buffer, ...]]: ...
@overload
def jit(
    function: Callable[..., dict[str, Value]], **options: Unpack[_Options]
) -> Jitted[dict[str, Buffer]]: ...
@overload
def jit(function: Callable[..., Any], **options: Unpack[_Options]) -> Jitted[Any]: ...
@overload
def jit(**options: Unpack[_Options]) -> _Decorator: ...
def jit(
    function: Callable[..., Any] | None = None,
    *,
    backend: BackendLike | None = None,
    donate: str | Iterable[str] = (),
    static: str | Iterable[str] = (),
) -> Any:
    """Turns `function(f, *values)` into a function of arrays that returns buffers.

    It is built and compiled once for each set of shapes and each backend. Arguments and results
    may be nested in tuples, lists and dicts. Those named in `static` reach the function as they
    are; those named in `donate` give their memory to the results.

    >>> @jit
    ... def double(f, x):
    ...     return x + x
    >>> np.asarray(double(np.arange(3, dtype="int32")))
    array([0, 2, 4], dtype=int32)
    """
    if function is None:
        return lambda function: Jitted(function, backend, donate, static)
    return Jitted(function, backend, donate, static)


@overload
def evaluate(values: Value, backend: BackendLike | None = None) -> HostArray: ...
@overload
def evaluate(values: Sequence[Value], backend: BackendLike | None = None) -> Any: ...
def evaluate(values: Value | Sequence[Value], backend: BackendLike | None = None) -> Any:
    """Computes a value, or a tuple of them, of a builder that has no parameters. For trying ops.

    >>> f = Builder()
    >>> evaluate(f.add([1, 2], 10))
    array([11, 12], dtype=int32)
    """
    leaves: list[Any] = []
    structure = trees.flatten(values, leaves)
    if not (leaves and is_value(leaves[0]) and isinstance(leaves[0].function, Builder)):
        raise ArgumentError(f"evaluate expects values of a Builder, got {values!r:.60}")
    results = get_backend(backend).compile(leaves[0].function.build(*leaves))()
    return trees.unflatten(structure, map(np.array, results))
