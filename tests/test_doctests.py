"""The examples in docstrings run, on both backends."""

import doctest
import importlib
import pkgutil

import numpy as np
import pytest

import compute_api as ca
import compute_bridges.jax
import compute_bridges.stablehlo

MODULES = [
    importlib.import_module(module.name)
    for package in (ca, compute_bridges.jax, compute_bridges.stablehlo)
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    if not module.name.endswith("__main__")
]
EXAMPLES = [
    test for module in MODULES for test in doctest.DocTestFinder().find(module) if test.examples
]


@pytest.mark.parametrize("backend", ["reference", "xla"])
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda test: test.name)
def test_docstring(example, backend):
    example.globs.update(f=ca.Builder(), ca=ca, np=np)
    with ca.use_backend(backend), np.printoptions(precision=4, suppress=True):
        outcome = doctest.DocTestRunner().run(example, clear_globs=False)
    assert outcome.failed == 0


@pytest.mark.parametrize("name", ca.OPS)
def test_op_has_an_example(name):
    assert ">>>" in ca.OPS[name].method.__doc__
