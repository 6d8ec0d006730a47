"""Runs a program on the backend under test one op at a time, and judges each."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.ops.control import CONTROL_OPS
from compute_api.program import Attributes, map_regions
from compute_api.rewriting import rewrite
from conformance_tests.crosscheck.comparing import compare_op, compare_whole
from reference_backend import ReferenceBackend


class Stepper(ReferenceBackend):
    """Each op gets what `tested` gave for the ops before it, so rounding upstream blames nobody.

    With `whole_regions`, each loop and branch is then also run as one piece. There are no effects.
    """

    def __init__(self, tested: ca.Backend, *, whole_regions: bool = False) -> None:
        super().__init__()
        self._tested, self._whole_regions = tested, whole_regions
        self._compiled: dict[Hashable, tuple[ca.Program, ca.Executable]] = {}

    def run_kernel(
        self,
        node: ca.Node,
        kernel: Callable[..., Any],
        operands: Sequence[HostArray],
        attributes: Attributes,
    ) -> Sequence[HostArray]:
        if ca.OPS[node.op].has_effects:
            return ()
        stepped = None
        if node.op in CONTROL_OPS or node.op == "constant":
            stepped = super().run_kernel(node, kernel, operands, attributes)
            if not (self._whole_regions and node.regions):
                return stepped

        inputs = list(operands)
        regions: list[Any] = []
        for item in attributes.values():
            regions += item if isinstance(item, tuple) else [item]
        inputs += [x for r in regions if isinstance(r, ca.BoundRegion) for x in r.captures]
        program, executable = self._alone(node)
        results = [np.asarray(x) for x in executable(*inputs)]
        if stepped is None:
            error = compare_op(self._tested, program, inputs, results)
        else:
            error = compare_whole(self._tested, program, inputs, results, stepped)
        if error:
            error.op, error.location = node.op, node.location
            raise error
        return results if stepped is None else stepped

    def _alone(self, node: ca.Node) -> tuple[ca.Program, ca.Executable]:
        """The program of just `node`, compiled once for all nodes like it."""
        shapes = tuple(var.shape for var in node.inputs)
        key = id(node) if node.regions else (node.op, shapes, repr(dict(node.attributes)))
        if key not in self._compiled:
            program = _program_of(node)
            self._compiled[key] = program, self._tested.compile(program)
        return self._compiled[key]


def _program_of(node: ca.Node) -> ca.Program:
    f = ca.Builder(node.op)
    values = (f.parameter(f"input{i}", var.shape) for i, var in enumerate(node.inputs))
    operands = [next(values) for _ in node.operands]
    attributes = map_regions(
        node.attributes, lambda r: ca.Region(r.program, tuple(next(values) for _ in r.captures))
    )
    with ca.source_location(*node.location):
        results = f.emit(node.op, operands, attributes, [var.shape for var in node.results])
    program = f.build(*results)
    return rewrite(program, lambda g, call: () if ca.OPS[call.op].has_effects else g.keep(call))
