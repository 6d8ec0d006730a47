"""Runs a graph of ATen ops, with one executable for each backend and set of sizes."""

import dataclasses
import logging
import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

import compute_api as ca
from compute_bridges.torch.any_sizes import GeneralTrace, has_symbols
from compute_bridges.torch.arguments import Lender
from compute_bridges.torch.checks import raise_if_failed
from compute_bridges.torch.graphs import is_read_as_number
from compute_bridges.torch.results import Output, borrowed_results
from compute_bridges.torch.tensors import SMALL_BYTES, copied, shared
from compute_bridges.torch.traces import Trace, trace_for
from compute_bridges.torch.tracing import RANDOM_STATE

CACHE_SIZE = 64

_log = logging.getLogger("compute_bridges.torch")
compiling = threading.RLock()  # PyTorch's fake tensors share caches between threads.


class CompiledGraph:
    """A forward or backward graph, as AOTAutograd calls it. `backend=None` is the active one."""

    def __init__(self, graph: torch.fx.GraphModule, backend: ca.Backend | None) -> None:
        self._boxed_call = True  # It takes one list of arguments.
        self._graph, self._backend = graph, backend
        self._cache: OrderedDict[Hashable, Specialisation] = OrderedDict()
        self._last: tuple[list[Any], Specialisation | None] = [], None
        # `as_strided` counts from the start of the storage, not of the tensor.
        self._offsets_matter = any("as_strided" in str(node.target) for node in graph.graph.nodes)
        inputs = graph.graph.find_nodes(op="placeholder")
        self._numbers = [i for i, node in enumerate(inputs) if is_read_as_number(node)]
        self._may_generalise = has_symbols(graph) and not self._offsets_matter
        self._general: GeneralTrace | None = None

    def __call__(self, arguments: list[Any]) -> list[Any]:
        backend = self._backend or ca.get_backend()
        facts: list[Any] = [
            (x.shape, x.stride()) if isinstance(x, Tensor) else repr(x) for x in arguments
        ]
        if self._offsets_matter:
            facts += [x.storage_offset() for x in arguments if isinstance(x, Tensor)]
        if self._numbers:
            facts += [repr(arguments[i].item()) for i in self._numbers]
        facts.append(backend)
        last_facts, run = self._last
        if run is None or facts != last_facts:
            run = self._specialised(tuple(facts), arguments, backend)
            self._last = facts, run
        outputs = run(arguments)
        arguments.clear()  # So that saved activations are freed as the backward pass goes on.
        return outputs

    def _specialised(
        self, key: Hashable, arguments: Sequence[Any], backend: ca.Backend
    ) -> "Specialisation":
        with compiling:
            if key not in self._cache:
                self._cache[key] = Specialisation(self._trace(arguments), arguments, backend)
                if len(self._cache) > CACHE_SIZE:
                    self._cache.popitem(last=False)
            self._cache.move_to_end(key)
            return self._cache[key]

    def _trace(self, arguments: Sequence[Any]) -> Trace:
        try:
            if self._may_generalise:
                self._may_generalise = False  # A graph that fails once would fail each time.
                self._general = GeneralTrace(self._graph, arguments)
            if self._general:
                return self._general.trace_for(arguments)
        # A lowering that needs a number may fail in any way. A real fault recurs just below.
        except Exception as reason:
            _log.info("tracing for these sizes alone, not with named axes: %s", reason)
        return trace_for(self._graph, arguments)


class Specialisation:
    """A graph, compiled for tensors of the sizes and strides of `arguments`, and its numbers."""

    def __init__(self, trace: Trace, arguments: Sequence[Any], backend: ca.Backend) -> None:
        program, positions, self._outputs, self._errors = trace
        program = _without_unused_parameters(program)
        shapes = [var.shape for var in program.outputs[: -1 if self._errors else None]]
        names = [var.name for var in program.parameters]
        self._random = RANDOM_STATE in names
        self._lenders = [
            (positions[name], Lender(backend, arguments[positions[name]]))
            for name in names
            if name in positions
        ]
        borrowed = borrowed_results(program)
        self._receivers = [
            copied if i in borrowed or x.size * x.dtype.itemsize <= SMALL_BYTES else shared
            for i, x in enumerate(shapes)
        ]
        self._executable = backend.compile(program) if program.outputs else lambda *_: ()

    def __call__(self, arguments: list[Any]) -> list[Any]:
        operands = [lend(arguments[position]) for position, lend in self._lenders]
        if self._random:
            state = torch.randint(1 << 32, (6,), device="cpu").numpy().astype(np.uint32)
            operands.insert(0, state)
        buffers = self._executable(*operands)
        if self._errors:
            raise_if_failed(buffers[-1], self._errors)
        # This waits for every result, so the caller is then free to write to the arguments.
        sources = arguments + [get(x) for get, x in zip(self._receivers, buffers, strict=False)]
        return [x.of(sources) if type(x) is Output else x for x in self._outputs]


def _without_unused_parameters(program: ca.Program) -> ca.Program:
    used = {*program.outputs, *(var for node in program.nodes for var in node.inputs)}
    parameters = tuple(var for var in program.parameters if var in used)
    return dataclasses.replace(program, parameters=parameters)
