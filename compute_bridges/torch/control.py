"""`torch.cond` and `torch.while_loop`, whose graphs become regions."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule

import compute_api as ca
from compute_bridges.torch.tensors import TO_TORCH, Unsupported
from compute_bridges.torch.tracing import Tracer

RunGraph = Callable[[Tracer, GraphModule, Sequence[Any]], Any]


def _cond(
    tracer: Tracer,
    run: RunGraph,
    predicate: Any,
    on_true: GraphModule,
    on_false: GraphModule,
    operands: Sequence[Any],
) -> Any:
    if not isinstance(predicate, Tensor):
        return run(tracer, on_true if predicate else on_false, operands)
    outputs: list[Any] = []

    def branch(graph: GraphModule) -> Callable[..., list[ca.Value]]:
        def region(f: ca.Function, status: ca.Value) -> list[ca.Value]:
            with tracer.inside(f, status):
                outputs[:] = run(tracer, graph, operands)
                tensors = [x for x in outputs if x is not None]
                return [tracer.checks.status, *_values(tracer, tensors)]

        return region

    f, truth = tracer.f, _truth(tracer, predicate)
    try:
        results = f.cond(truth, branch(on_true), branch(on_false), tracer.checks.status)
    except ca.ShapeError as error:
        raise Unsupported("its branches give different shapes") from error
    tracer.checks.status, *values = results
    tensors = iter(_tensors(tracer, values))
    return [None if x is None else next(tensors) for x in outputs]


def _while_loop(
    tracer: Tracer,
    run: RunGraph,
    condition: GraphModule,
    body: GraphModule,
    carried: Sequence[Any],
    fixed: Sequence[Any],
) -> Any:
    def test(tensors: Sequence[Any]) -> ca.Value:
        return _truth(tracer, run(tracer, condition, [*tensors, *fixed]))

    # The condition runs at the end of the body, since only the body can pass on a failed check.
    def step(f: ca.Function, _: ca.Value, status: ca.Value, *state: ca.Value) -> list[ca.Value]:
        with tracer.inside(f, status):
            tensors = run(tracer, body, [*_tensors(tracer, state), *fixed])
            return [test(tensors), tracer.checks.status, *_values(tracer, tensors)]

    values = _values(tracer, carried)
    _, tracer.checks.status, *values = tracer.f.while_loop(
        lambda f, goes_on, status, *_: goes_on & (status[0] == 0),
        step,
        test(carried),
        tracer.checks.status,
        *values,
    )
    return _tensors(tracer, values)


def _truth(tracer: Tracer, predicate: Any) -> ca.Value:
    (value,) = _values(tracer, predicate if isinstance(predicate, (list, tuple)) else [predicate])
    return tracer.f.convert(tracer.f.reshape(value, dims=()), dtype="bool")


def _values(tracer: Tracer, tensors: Sequence[Any]) -> list[ca.Value]:
    if not all(isinstance(x, Tensor) for x in tensors):
        raise Unsupported("it passes on something that is not a tensor of a known shape")
    return [tracer.value(x) for x in tensors]


def _tensors(tracer: Tracer, values: Sequence[ca.Value]) -> list[Tensor]:
    tensors = [torch.empty(x.dims, dtype=TO_TORCH[x.dtype]) for x in values]
    for tensor, value in zip(tensors, values, strict=True):
        tracer.bind(tensor, value)
    return tensors


CONTROL_FLOW: dict[Any, Callable[..., Any]] = {
    torch.ops.higher_order.cond: _cond,
    torch.ops.higher_order.while_loop: _while_loop,
}
