"""The PyTorch backend of `examples/torch_backend`, found by its entry point."""

import ast
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT

import classify
import compute_api as ca
import embed
import generate
import train

pytestmark = pytest.mark.models

EXAMPLES = {
    "embed": (embed, ["A coffee", "Un café, s'il vous plaît"]),
    "generate": (generate, ["--tokens", "8"]),
    "generate-sampled": (generate, ["--tokens", "8", "--temperature", "0.8", "--seed", "3"]),
    "classify": (classify, []),
    "train": (train, []),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_passes_its_check(name, capsys):
    module, arguments = EXAMPLES[name]
    assert module.main(["--backend", "torch", "--check", *arguments])
    assert "ok: " in capsys.readouterr().out


def test_it_has_the_core_alone():
    assert ca.get_backend("torch").kernels.keys() == ca.CORE_OPS


def test_it_imports_only_torch_and_the_public_interface():
    imported = set()
    for file in (ROOT / "examples" / "torch_backend" / "compute_torch").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
                if node.module == "compute_api":
                    assert {alias.name for alias in node.names} <= set(ca.__all__)
    outside = {name for name in imported if not name.startswith("compute_torch")}
    assert outside == {"collections.abc", "compute_api", "math", "torch", "typing"}


def test_a_donated_cache_is_written_in_place():
    backend = ca.get_backend("torch")
    write = ca.jit(
        lambda f, cache, row, at: f.dynamic_update_slice(cache, row, at, 0),
        backend=backend,
        donate="cache",
    )
    cache = backend.buffer(np.zeros((64, 4), np.float32))
    address = cache._array.data_ptr()  # Through `native` it would count as shown, and be copied.
    for at in (5, 6):
        cache = write(cache, np.ones((1, 4), np.float32), at)
    assert cache.native.data_ptr() == address
    assert np.flatnonzero(np.asarray(cache)[:, 0]).tolist() == [5, 6]


def test_it_passes_the_suite_with_the_whole_core():
    options = ["--backend", "torch", "--require", "core", "--depth", "quick", "--jobs", "1"]
    command = [sys.executable, "-m", "conformance_tests", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
