"""Turns an `Op` into a call for each contender. Its inputs are already in that one's memory."""

import functools
import string
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

import compute_api as ca
from benchmarks.harness import Viewed
from benchmarks.ops.op import Code, Op
from compute_api.dtypes import HostArray
from compute_bridges.jax import jit

_LAST = {"i": (0, 2, 3, 1), "k": (2, 3, 1, 0)}  # To NHWC from NCHW, and to HWIO from OIHW.


def ours(op: Op, arrays: Sequence[HostArray], backend: ca.Backend) -> Viewed:
    arrays = _laid_out(op, arrays)
    call: Code
    if op.ours is None:
        call = backend.compile(jit(_jax_code(op), backend=backend).program(*arrays))
    else:
        call = backend.compile(ca.jit(op.ours).program(*arrays))
    buffers = [backend.buffer(x) for x in arrays]
    return Viewed(lambda: [x.wait() for x in call(*buffers)], functools.partial(_restored, op))


def in_jax(op: Op, arrays: Sequence[HostArray], device: Any) -> Viewed:
    call, inputs = jax.jit(_jax_code(op)), jax.device_put(_laid_out(op, arrays), device)

    def run() -> Any:
        results = call(*inputs)  # `jax.block_until_ready` would add its walk over a tree.
        return [x.block_until_ready() for x in _listed(results)]

    return Viewed(run, functools.partial(_restored, op))


def in_torch(op: Op, arrays: Sequence[HostArray], compiled: bool) -> Viewed:
    import torch

    code = op.torch
    assert code is not None

    def function(*inputs: Any) -> Any:
        return code(torch, *inputs)

    call = function
    if compiled:
        torch.compiler.reset()  # Or else each row counts as one more recompilation of `function`.
        call = torch.compile(function, fullgraph=True, dynamic=False)
    inputs = [torch.tensor(x) for x in arrays]
    for i in range(len(op.channels_last[0])):
        inputs[i] = inputs[i].to(memory_format=torch.channels_last)
    run: Callable[[], Any] = functools.partial(call, *inputs)
    if op.gradient:
        primals = [x.requires_grad_() for x in inputs[:-1]]

        def with_gradients() -> Any:
            result = call(*primals)
            return result, *torch.autograd.grad(result, primals, inputs[-1])

        run = with_gradients
    return Viewed(run, lambda results: [x.detach().numpy() for x in _listed(results)])


def in_onnx(op: Op, arrays: Sequence[HostArray]) -> Viewed:
    """Images stay NCHW, which is the only layout that ONNX has."""
    from onnx import helper, numpy_helper

    from benchmarks import onnx_runtime

    named = dict(zip(string.ascii_lowercase, arrays, strict=False))
    fed = {name: x for name, x in named.items() if name not in op.weights}
    nodes = []
    for kind, inputs, outputs, attributes in op.onnx:
        if kind == "Constant":
            attributes = {"value": numpy_helper.from_array(attributes["value"])}
        nodes.append(helper.make_node(kind, list(inputs), list(outputs), **attributes))
    graph = helper.make_graph(
        nodes,
        op.name,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in fed.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in "yz" if name in op.onnx[-1].outputs],
        [numpy_helper.from_array(named[name], name) for name in op.weights],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 23)])
    return Viewed(onnx_runtime.runner(model.SerializeToString(), list(fed.values())), _listed)


def _jax_code(op: Op) -> Code:
    def with_gradients(*inputs: Any) -> Any:
        result, pull_back = jax.vjp(op.jax, *inputs[:-1])
        return result, *pull_back(inputs[-1])

    return with_gradients if op.gradient else op.jax


def _listed(results: Any) -> Sequence[Any]:
    return results if isinstance(results, (tuple, list)) else [results]


def _laid_out(op: Op, arrays: Sequence[HostArray]) -> list[HostArray]:
    result = list(arrays)
    for i, kind in enumerate(op.channels_last[0]):
        result[i] = np.ascontiguousarray(result[i].transpose(_LAST[kind]))
    return result


def _restored(op: Op, results: Sequence[Any]) -> list[HostArray]:
    arrays = [np.asarray(x) for x in results]
    for i, kind in enumerate(op.channels_last[1]):
        arrays[i] = arrays[i].transpose(np.argsort(_LAST[kind]))
    return arrays
