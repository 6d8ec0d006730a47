"""What a backend can run follows from its kernel table."""

import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from compute_api.decomposition import decompose
from conformance_tests import catalogue
from conformance_tests.running import build
from reference_backend import KERNELS, ReferenceBackend

CORE = {name: KERNELS[name] for name in ca.CORE_OPS}


class Narrow(ReferenceBackend):
    dtypes = dtypes.ALL - {dtypes.int64, dtypes.uint64, dtypes.float64, dtypes.complex128}


def test_our_backends_support_everything(backend):
    table = backend.capabilities()
    assert table.keys() == ca.OPS.keys()
    assert not [(op, dtype) for op, row in table.items() for dtype in row if not row[dtype]]


def test_the_reference_has_a_kernel_for_every_composite():
    reaching = {op.name for op in ca.OPS.values() if op.tier is not ca.Tier.SUGAR}
    assert KERNELS.keys() == reaching - {"parameter"}


def test_support_is_native_decomposed_or_unsupported():
    backend = Narrow(CORE | {"exp": ca.Kernel(KERNELS["exp"], dtypes=["float32"])})
    assert backend.support("exp", "float32") == "native"
    assert backend.support("matmul", "float32") == "native"
    assert backend.support("softmax", "float16") == "decomposed"  # It works in float32.
    for op, dtype in [("exp", "float16"), ("exp", "int8"), ("add", "float64")]:
        assert backend.support(op, dtype) is ca.Support.UNSUPPORTED
    with pytest.raises(ca.ArgumentError, match="unknown op 'plus'"):
        backend.support("plus", "int8")


def test_one_error_names_everything_that_is_missing():
    f = ca.Builder("model")
    x = f.parameter("x", ca.Shape("float32", (3,)))
    program = f.build(f.sin(x), f.softmax(x), f.convert(x, dtype="float64"))
    with pytest.raises(ca.NotSupportedError) as caught:
        Narrow({name: CORE[name] for name in CORE.keys() - {"sin", "exp"}}).compile(program)
    for part in ("sin on float32", "exp on float32 (needed by softmax)", "convert on float64"):
        assert f"{part}, at {__file__}" in str(caught.value)


def test_a_kernel_may_decline_a_node():
    rows_only = ca.Kernel(lambda x, axis: np.zeros_like(x), accepts=lambda x, axis: axis == 1)
    backend, f = ReferenceBackend(CORE | {"softmax": rows_only}), ca.Builder()
    x = np.ones((2, 2), np.float32)
    native, decomposed = ca.evaluate([f.softmax(x, axis=1), f.softmax(x, axis=0)], backend)
    assert (native[0, 0], decomposed[0, 0]) == (0, 0.5)


@pytest.mark.parametrize("name", [op.name for op in ca.OPS.values() if op.default_body])
def test_a_default_body_needs_no_64_bit_type_of_its_own(name):
    primitives = {op: KERNELS[op] for op in KERNELS if ca.OPS[op].tier is ca.Tier.PRIMITIVE}
    backend, checked = Narrow(primitives), 0
    for dtype in ca.OPS[name].dtypes & Narrow.dtypes:
        for case in catalogue.records()[name].cases(dtype):
            program = build(case)
            touched = [*program.parameters, *(v for node in program.walk() for v in node.results)]
            if all(var.shape.dtype in Narrow.dtypes for var in touched):
                decompose(program, backend)
                checked += 1
    assert checked
