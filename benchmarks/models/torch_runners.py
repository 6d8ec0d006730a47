"""Turns a `Model` into a call through PyTorch, or into ONNX by way of it."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from benchmarks.harness import Viewed
from benchmarks.models.model import RATE, Model
from benchmarks.models.runners import changes
from benchmarks.models.torch_layers import TorchLayers


class Network(torch.nn.Module):  # type: ignore[misc]
    """Takes the arrays of the cache, which it updates in place, and then the inputs."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network, self.has_cache = model.network, model.cache is not None
        weights = {}
        for name, array in model.drawn():
            axes = model.weights[name].torch_axes
            x = torch.from_numpy(array.transpose(axes) if axes else array)
            layout = torch.channels_last if x.ndim == 4 else torch.contiguous_format
            weights[name] = torch.nn.Parameter(x.clone(memory_format=layout), model.trains)
        self.names = sorted(weights)
        self.weights = torch.nn.ParameterList([weights[name] for name in self.names])
        self.layers = TorchLayers(weights)

    def forward(self, *inputs: Any) -> Any:
        if not self.has_cache:
            return self.network(self.layers, *inputs)
        cache = [inputs[i : i + 2] for i in range(0, len(inputs) - 2, 2)]
        return self.network(self.layers, cache, *inputs[-2:])[0]


def in_torch(model: Model, network: Network, **compile_options: Any) -> Viewed:
    """Eager, unless there are options for `torch.compile`."""
    call: Callable[..., Any] = network
    if compile_options:
        call = torch.compile(network, fullgraph=True, dynamic=False, **compile_options)
    inputs, weights = _inputs(model), list(network.weights)

    def infer() -> Any:
        with torch.no_grad():
            return [call(*inputs).numpy()]

    def step() -> Any:
        loss = call(*inputs)
        gradients = torch.autograd.grad(loss, weights)
        with torch.no_grad():  # Not in place, so that every step does the same work.
            return loss, *torch._foreach_add(weights, gradients, alpha=-RATE)

    def view_step(results: Sequence[Any]) -> Any:
        arrays = [x.detach().numpy() for x in results]
        for i, name in enumerate(network.names, 1):
            if axes := model.weights[name].torch_axes:
                arrays[i] = arrays[i].transpose(np.argsort(axes))
        return changes(model, arrays)

    return Viewed(step, view_step) if model.trains else Viewed(infer, _as_nhwc)


def in_onnx(model: Model, network: Network) -> Viewed:
    from benchmarks import onnx_runtime

    inputs, file = tuple(x.contiguous() for x in _inputs(model)), io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # It warns that sizes become constants, which is meant.
        torch.onnx.export(network, inputs, file, dynamo=False, opset_version=20)
    return Viewed(onnx_runtime.runner(file.getvalue(), [x.numpy() for x in inputs]), _as_nhwc)


def _inputs(model: Model) -> list[Any]:
    tensors = [torch.tensor(x) for pair in (model.cache() if model.cache else []) for x in pair]
    for x in map(torch.tensor, model.inputs()):
        x = x.long() if x.dtype == torch.int32 else x
        tensors.append(x.permute(0, 3, 1, 2) if x.ndim == 4 else x)
    return tensors


def _as_nhwc(results: Sequence[Any]) -> list[Any]:
    return [x.transpose(0, 2, 3, 1) if x.ndim == 4 else x for x in results]
