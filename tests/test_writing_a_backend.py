"""What the author of a backend is given, and the page that describes it."""

import re

import numpy as np
import pytest
from conftest import ROOT

import compute_api as ca
from conformance_tests import catalogue
from conformance_tests.running import build
from reference_backend import KERNELS

PAGE = (ROOT / "docs" / "writing-a-backend.md").read_text("utf-8")


class Plain(ca.Backend):
    """The core on NumPy, with nothing overridden that need not be."""

    name = "plain"
    dtypes = ("bool", "int32", np.uint32, ca.dtypes.float32)

    def __init__(self, **kernels):
        self.kernels = {op: KERNELS[op] for op in ca.CORE_OPS} | kernels

    def to_device(self, array):
        return array

    def to_host(self, array):
        return array

    def may_overlap(self, first, second):
        return np.may_share_memory(first, second)


def writer(backend):
    return ca.jit(lambda f, x: f.dynamic_update_slice(x, [9.0], 0), backend=backend, donate="x")


def test_dtypes_may_be_given_by_name():
    assert ca.dtypes.describe(Plain.dtypes) == "bool, int32, uint32, float32"
    with pytest.raises(ca.DTypeError, match="unknown dtype 'float33'"):
        type("Wrong", (Plain,), {"dtypes": ["float33"]})


def test_the_core_and_four_dtypes_run_every_real_op():
    table = Plain().capabilities()
    stored = {dtype.name for dtype in Plain.dtypes}
    missing = {op for op, row in table.items() if not all(row[d] for d in stored & row.keys())}
    assert missing <= {"complex", "real", "imag", "fft", "ifft", "rfft", "irfft", "outfeed"}


def test_donating_a_result_changes_no_argument_constant_or_other_result():
    backend, f = Plain(), ca.Builder()
    x = f.parameter("x", ca.Shape("float32", (2,)))
    doubled = x + x
    run = backend.compile(f.build(x, x[:1], f.constant([1.0, 1.0]), doubled, doubled))
    argument = backend.buffer([1.0, 1.0])
    *given, kept = run(argument)
    for result in given:
        assert np.array(writer(backend)(result))[0] == 9
    assert [np.array(y)[0] for y in (kept, *run(argument))] == [2, 1, 1, 1, 2, 2]


def test_donated_memory_is_not_copied(monkeypatch):
    backend = Plain()
    monkeypatch.setattr(backend, "copy", None)
    write = writer(backend)
    assert np.array(write(write(backend.buffer([1.0, 1.0])))).tolist() == [9, 1]


@pytest.mark.parametrize(
    "region",
    [
        lambda f, a, b, scale: f.minimum(a, b) * scale + 1,
        lambda f, a, b, scale: f.cond(a < b, lambda f: a * scale, lambda f: b * scale) + 1,
    ],
)
def test_a_region_on_scalars_maps_over_arrays(region):
    def scatter(x, indices, updates, *, mode, **attributes):
        if mode == "set":  # The loop over a region that is not elementwise writes its results.
            return KERNELS["scatter"](x, indices, updates, mode=mode, **attributes)
        return mode.map(x.shape)(x, updates)

    @ca.jit(backend=Plain(scatter=scatter))
    def combine(f, x, y, scale):
        axes = {"offset_axes": [], "collapsed_axes": [0], "indexed_axes": [0]}
        return f.scatter(x, [[0], [1]], y, mode=lambda f, a, b: region(f, a, b, scale), **axes)

    x, y = np.float32([1, 5]), np.float32([3, 2])
    assert np.array(combine(x, y, 10.0)).tolist() == [11, 21]


def test_the_page_lists_the_attributes_that_each_core_kernel_gets():
    listed = {}
    for ops, attributes in re.findall(r"^\| (`.*?) \| .*? \| (.*?) ?\|$", kernel_table(), re.M):
        names = set(re.findall(r"`(\w+)`", attributes))
        listed |= dict.fromkeys(re.findall(r"`(\w+)`", ops), names)
    assert listed.keys() == ca.CORE_OPS
    for op, names in listed.items():
        programs = map(build, catalogue.records()[op].known)
        node = next(node for program in programs for node in program.walk() if node.op == op)
        assert node.attributes.keys() == names, op


def kernel_table():
    return PAGE.split("## The kernels of the core")[1].split("\n## ")[0]
