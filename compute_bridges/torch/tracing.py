"""Records ATen ops on a `Function`.

Each op first runs on fake tensors, so PyTorch itself decides every dtype, size and stride. Its
lowering then supplies the values. An op without one is decomposed into ops that come back here.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import SymInt, Tensor
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses import fake_tensor
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

import compute_api as ca
from compute_bridges.gaps import Gaps
from compute_bridges.torch.checks import Checks
from compute_bridges.torch.decompositions import find_decomposition
from compute_bridges.torch.lowerings import Call, find_lowering
from compute_bridges.torch.sizes import as_size
from compute_bridges.torch.tensors import Unsupported, shape_of, to_host

RANDOM_STATE = "random_state"
"""The name of the first parameter."""

# The fake results already show what these ask for.
_PLACEMENT = frozenset(
    ["device", "dtype", "layout", "memory_format", "non_blocking", "pin_memory", "requires_grad"]
)


def is_known(op: Any) -> bool:
    """Whether `op` has a lowering or a decomposition, or only asks about sizes."""
    return bool(find_lowering(op) or find_decomposition(op) or op.name().startswith("aten::sym_"))


class Tracer(TorchDispatchMode):  # type: ignore[misc]
    """Knows the value of each fake tensor. `symbols` is the `ShapeEnv` of any symbolic sizes."""

    def __init__(self, f: ca.Function, symbols: Any = None) -> None:
        super().__init__()
        self._symbols = symbols
        self.f = f
        self.gaps = Gaps("the PyTorch graph")
        self.checks = Checks(f)
        self.random_state: ca.Value | None = f.parameter(RANDOM_STATE, ca.Shape("uint32", (6,)))
        self.numbers: dict[int, object] = {}
        """By `id`, what `item` gives for the inputs that the program is specialised to."""
        self._values: dict[int, tuple[Tensor, ca.Value]] = {}  # Holding a tensor keeps its id.
        self._owners: dict[int, Tensor] = {}  # By storage.
        self._viewed: set[int] = set()

    @contextmanager
    def faking(self) -> Iterator[None]:
        """The scope in which to trace, whatever modes the caller is in."""
        with (
            _disable_current_modes(),
            torch._C.DisableTorchFunction(),
            torch._C._DisableAutocast(),
            torch.inference_mode(False),
            torch.no_grad(),
            enable_python_dispatcher(),
            fake_tensor.FakeTensorMode(
                allow_non_fake_inputs=True, shape_env=self._symbols, static_shapes=True
            ),
        ):
            yield

    @contextmanager
    def inside(self, region: ca.Function, status: ca.Value) -> Iterator[None]:
        """Records on `region` for a while, with `status` as that of the checks."""
        outer = self.f, self.checks.status, self.random_state
        self.f, self.checks.status, self.random_state = region, status, None
        try:
            yield
        finally:
            self.f, self.checks.status, self.random_state = outer

    def bind(self, tensor: Tensor, value: ca.Value) -> None:
        """Makes `value` that of `tensor`."""
        self._values[id(tensor)] = (tensor, value)
        owner = self._owners.setdefault(tensor.untyped_storage()._cdata, tensor)
        if owner is not tensor:
            self._viewed.add(id(owner))

    def value(self, tensor: Tensor) -> ca.Value:
        """The value of a fake tensor, or a constant for a real one."""
        if isinstance(tensor, fake_tensor.FakeTensor):
            return self._values[id(tensor)][1]
        with _disable_current_modes():
            return self.f.constant(to_host(tensor))

    def owner(self, tensor: Tensor) -> Tensor:
        """The first tensor in the memory of `tensor`. Any other is a view of that one."""
        return self._owners[tensor.untyped_storage()._cdata]

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if op.namespace == "prim":  # A question, such as on which device a tensor is.
            return op(*args, **(kwargs or {}))
        try:
            return self.apply(op, args, kwargs or {})
        except Unsupported as reason:
            if reason.args:
                raise
            raise Unsupported(f"it needs {op}") from None

    def apply(
        self,
        op: Any,
        arguments: Sequence[Any],
        keywords: Mapping[str, Any],
        wanted: Collection[int] | None = None,
    ) -> Any:
        """Records `op`, and gives its fake results. `wanted` says which are used, if not all."""
        if op._schema.is_mutable:
            return self._in_place(op, arguments, keywords)
        results = _fake_results(op, arguments, keywords)
        leaves = tree_leaves(results)
        shapes = [shape_of(x) if isinstance(x, Tensor) else None for x in leaves]
        if op._schema.returns and not any(shape and shape.size != 0 for shape in shapes):
            values: Any = [None] * len(shapes)  # There are no elements to compute.
        else:
            call = Call(self, op, arguments, results, shapes, wanted)
            values = self._lowered(call, keywords)
            if values is NotImplemented:
                values = self._decomposed(op, arguments, keywords)
        for tensor, shape, value in zip(leaves, shapes, tree_leaves(values), strict=True):
            if shape is not None:
                self.bind(tensor, self._fitted(value, shape))
        return results

    def _in_place(self, op: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Tensor:
        """The graph has no such op, but a decomposition may write to a temporary of its own."""
        name, target = op._schema.name.partition("::")[2], arguments[0]
        pure = getattr(getattr(torch.ops.aten, name[:-1], None), op._overloadname, None)
        if not name.endswith("_") or pure is None or id(self.owner(target)) in self._viewed:
            raise Unsupported
        result = self.value(self.apply(pure, arguments, keywords))
        self.bind(target, self._fitted(result, shape_of(target)))
        return target

    def _lowered(self, call: Call, keywords: Mapping[str, Any]) -> Any:
        if (lowering := find_lowering(call.op)) is None:
            return NotImplemented
        positional, named = tree_map_only(
            (Tensor, SymInt),
            lambda x: self.value(x) if isinstance(x, Tensor) else as_size(x),
            _with_defaults(call.op, call.arguments, keywords),
        )
        if named.pop("generator", None) is not None:
            raise Unsupported("it has a generator of its own")
        try:
            return lowering(call, *positional, **named)
        except ca.DTypeError as error:
            raise Unsupported(f"{error.op}: {error.args[0]}") from error

    def _decomposed(self, op: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        if (decomposition := find_decomposition(op)) is None:
            raise Unsupported
        # Some write to the lists that they are given, and those of a graph are immutable.
        arguments = [list(x) if isinstance(x, list) else x for x in arguments]
        with self:
            results = decomposition(*arguments, **keywords)
        if results is NotImplemented:
            raise Unsupported
        return tree_map_only(Tensor, self.value, results)

    def _fitted(self, value: ca.Value | None, shape: ca.Shape) -> ca.Value:
        """A lowering may leave the last rounding, and axes of size 1, to this. None is zeros."""
        if value is None or shape.size == 0:
            return self.f.full(0, shape=shape)
        if value.shape == shape:
            return value
        return self.f.reshape(self.f.convert(value, dtype=shape.dtype), dims=shape.dims)


def _fake_results(op: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    try:
        return op(*arguments, **keywords)
    except fake_tensor.DynamicOutputShapeException:
        raise Unsupported("its shape depends on data") from None
    except fake_tensor.DataDependentOutputException:
        raise Unsupported("it makes a Python number from data") from None
    except fake_tensor.UnsupportedOperatorException:
        raise Unsupported from None


def _with_defaults(
    op: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Every argument in the schema of `op`, less the keywords that only place the result."""
    positional, named = list(arguments), {}
    for formal in op._schema.arguments[len(arguments) :]:
        given = keywords.get(formal.name, formal.default_value)
        if not formal.kwarg_only:
            positional.append(given)
        elif formal.name not in _PLACEMENT:
            named[formal.name] = given
    return positional, named
