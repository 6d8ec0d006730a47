"""A script rebuilds its program and its arrays exactly."""

import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from compute_api.program import map_regions
from conformance_tests import catalogue
from conformance_tests.inputs import random_bits, special
from conformance_tests.reproducing import unpack
from conformance_tests.running import build
from conformance_tests.scripts import array_source, program_source, script
from conformance_tests.selection import lead_dtype

SCOPE = {"np": np, "ca": ca, "unpack": unpack}


def plain(node):
    return map_regions(node.attributes, lambda region: None)


def outline(program):
    """Its ops, with the positions of their inputs, and their attributes as text."""
    variables = [*program.parameters, *[var for node in program.nodes for var in node.results]]
    place = {var: i for i, var in enumerate(variables)}
    nodes = [
        (
            node.op,
            [place[var] for var in node.inputs],
            [var.shape for var in node.results],
            {k: repr(x) for k, x in plain(node).items() if not callable(x)},
            [outline(region.program) for region in node.regions],
        )
        for node in program.nodes
    ]
    return nodes, [place[var] for var in program.outputs]


@pytest.mark.parametrize("op", ca.OPS)
def test_program_is_rebuilt(op):
    record = catalogue.records()[op]
    for case in [*record.known, *record.cases(lead_dtype(op))]:
        program, scope = build(case), dict(SCOPE)
        exec(program_source(program), scope)
        assert outline(scope["program"]) == outline(program), case.name


@pytest.mark.parametrize("dtype", dtypes.ORDERED, ids=str)
def test_array_keeps_every_bit(dtype):
    shapes = [(), (2, 0), (3, 5), (70,)]
    nan = np.full(2 * dtype.itemsize, 255 if dtypes.bit_width(dtype) >= 8 else 1, np.uint8)
    for x in [special(dtype)[:60], nan.view(dtype), *[random_bits(dtype, s) for s in shapes]]:
        y = eval(array_source(x), dict(SCOPE))
        assert (y.dtype, y.shape, y.tobytes()) == (x.dtype, x.shape, x.tobytes())


def test_names_stay_text():
    f = ca.Builder()
    program = f.build(f.parameter("x'); raise SystemExit(3) #\n", ca.Shape("int32", ())))
    scope = {}
    exec(script("reference", program, [np.array(1, np.int32)]), scope)
    assert scope["program"].parameters[0].name == program.parameters[0].name
