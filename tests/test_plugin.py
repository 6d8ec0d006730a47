"""The same cases, inside a backend's own pytest suite."""

import subprocess
import sys
from pathlib import Path

import pytest

SUITE = """
from conformance_tests.plugin import suite

test_conformance = suite("mine.many_faults", xfail="known.txt", jobs=1)


def test_my_own():
    assert "mine" not in __import__("sys").modules
"""


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("options", [[], ["-n", "1"]], ids=["alone", "xdist"])
def test_a_few_lines_run_the_cases(tmp_path, options):
    (tmp_path / "mine.py").write_bytes(Path(__file__).with_name("faulty_backends.py").read_bytes())
    (tmp_path / "test_mine.py").write_text(SUITE)
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["conformance_tests.plugin"]')
    (tmp_path / "known.txt").write_text("sin\n")
    names = ["floor-float32-scalar", "floor-float32-empty", "[sin-float32-empty", "[outfeed-int8"]
    done = run_pytest(tmp_path, "-k", " or ".join([*names, "my_own"]), *options)
    assert done.returncode == 1, done.stdout
    assert "1 failed, 2 passed" in done.stdout
    assert "1 xfailed" in done.stdout
    assert "skipped" in done.stdout
    assert "SIGSEGV" in done.stdout
    assert "Covered of the core" in done.stdout


def test_other_projects_never_meet_it(tmp_path):
    test = "import sys\ndef test():\n    assert not {'conformance_tests', 'jax'} & set(sys.modules)"
    (tmp_path / "test_other.py").write_text(test)
    assert run_pytest(tmp_path).returncode == 0
