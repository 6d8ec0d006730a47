"""A user's script is checked by strict mypy, from outside the project, and runs."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

import compute_api as ca

SCRIPT = ROOT / "tests" / "typed_script.py"

# Reading these takes three quarters of mypy's time.
WITHOUT_JAX_AND_SCIPY = """
[mypy]
[mypy-jax.*,jaxlib.*,scipy.*]
follow_imports = skip
follow_imports_for_stubs = True
"""


@pytest.mark.parametrize(
    "config",
    [
        pytest.param(WITHOUT_JAX_AND_SCIPY, id="without JAX and SciPy"),
        pytest.param("[mypy]", id="no config", marks=pytest.mark.sweep),
    ],
)
def test_the_script_passes_strict_mypy(config, tmp_path):
    # mypy cannot see an editable install. It treats PYTHONPATH as it does installed packages,
    # each of which must have a py.typed.
    site, home = tmp_path / "site", tmp_path / "home"
    for package in ("compute_api", "compute_bridges", "reference_backend", "xla_backend"):
        shutil.copytree(ROOT / package, site / package)
    home.mkdir()
    shutil.copy(SCRIPT, home)
    (home / "mypy.ini").write_text(config)
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--cache-dir", os.devnull, SCRIPT.name],
        capture_output=True,
        text=True,
        cwd=home,
        env=os.environ | {"PYTHONPATH": str(site), "MYPYPATH": ""},
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_script_runs():
    runpy.run_path(str(SCRIPT), run_name="__main__")  # It checks its own results.


def test_the_script_uses_every_public_name():
    assert set(ca.__all__) - set(re.findall(r"\bca\.(\w+)", SCRIPT.read_text())) == set()


def test_an_executable_of_fixed_sizes_is_its_own_specialisation():
    f = ca.Builder()
    run = ca.get_backend("reference").compile(f.build(f.constant(1)))
    assert run.specialised() is run
    with pytest.raises(ca.ArgumentError, match=r"sizes for \['batch'\], but it has no named axes"):
        run.specialised(batch=1)
