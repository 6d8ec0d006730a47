import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import compute_api as ca

ROOT = Path(__file__).parent.parent

os.environ["COMPUTE_CACHE"] = "off"  # Tests compile afresh, and leave nothing in the home folder.


@pytest.fixture(params=["reference", "xla"])
def backend(request):
    return ca.get_backend(request.param)


@pytest.fixture(autouse=True)
def _no_ambient_config(monkeypatch):
    monkeypatch.delenv("COMPUTE_BACKEND", raising=False)


@pytest.fixture
def python():
    """Runs a script in a fresh interpreter, and returns what it printed."""

    def run(script, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=ROOT)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
