"""The disk cache gives the right answer, whatever has happened to it."""

import dataclasses
import errno
import os
import shutil
import subprocess
import sys

import jax
import numpy as np
import pytest
from conftest import ROOT

import compute_api as ca
from compute_api.fingerprints import fingerprint
from xla_backend import XlaBackend
from xla_backend.cache.folder import Folder

X = np.arange(70 * 80, dtype=np.float32).reshape(70, 80) % 5
WEIGHTS = np.arange(80 * 90, dtype=np.float32).reshape(80, 90) % 3


def layer(weights=WEIGHTS, axis=0):
    f = ca.Builder("layer")
    return f.build(f.sort(f.parameter("x", ca.Shape("float32", X.shape)) @ weights, axis=axis))


def checked(folder, **options):
    executable = XlaBackend(cache=folder, **options).compile(layer())
    np.testing.assert_array_equal(executable(X)[0], np.sort(X @ WEIGHTS, axis=0))
    return executable


@pytest.fixture
def entry(tmp_path):
    assert not checked(tmp_path).cached
    (path,) = tmp_path.iterdir()
    return path


def test_a_second_compile_is_a_load(entry):
    executable = checked(entry.parent)
    assert executable.cached and executable.why_not_cached is None
    assert "func.func" in executable.stablehlo
    assert executable.hlo.startswith("HloModule")
    assert not checked(entry.parent, tune=False).cached


@pytest.mark.parametrize("damage", [lambda x: x[:-1], lambda x: b"", lambda x: x[:99] + x[98:-1]])
def test_a_damaged_entry_is_a_miss_and_is_replaced(entry, damage):
    entry.write_bytes(damage(entry.read_bytes()))
    assert not checked(entry.parent).cached
    assert checked(entry.parent).cached


def test_another_programs_entry_is_a_miss(entry):
    XlaBackend(cache=entry.parent).compile(layer(axis=1))
    (other,) = set(entry.parent.iterdir()) - {entry}
    other.replace(entry)
    assert not checked(entry.parent).cached


def test_nothing_is_read_that_others_could_have_written(entry):
    entry.chmod(0o666)
    assert not checked(entry.parent).cached
    entry.parent.chmod(0o777)
    assert "others can write" in checked(entry.parent).why_not_cached


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_takes_nothing_costs_only_time(tmp_path, monkeypatch, number):
    def refuse(*arguments, **options):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "replace", refuse)
    assert os.strerror(number) in checked(tmp_path).why_not_cached
    assert not list(tmp_path.iterdir())


def test_it_says_why_it_kept_nothing(tmp_path):
    f = ca.Builder()
    f.outfeed(f.constant(1.0), callback=print)
    assert "callback" in XlaBackend(cache=tmp_path).compile(f.build()).why_not_cached
    assert "off" in ca.get_backend("xla, cache = OFF").compile(layer()).why_not_cached
    changed = XlaBackend(cache=tmp_path)
    changed.kernels["neg"] = abs
    assert "changed" in changed.compile(layer()).why_not_cached
    assert not list(tmp_path.iterdir())
    assert not ca.get_backend("reference").compile(layer()).cached


def test_nothing_is_kept_beside_the_cache_of_jax(tmp_path, monkeypatch):
    monkeypatch.setattr(type(jax.config), "jax_compilation_cache_dir", "elsewhere")
    assert "JAX's own" in checked(tmp_path).why_not_cached
    assert not list(tmp_path.iterdir())


def test_the_sizes_of_a_named_axis_share_their_constants(tmp_path):
    f, table = ca.Builder(), np.ones((501, 33), np.float32)
    program = f.build(f.take(table, f.parameter("rows", ca.Shape("int32", ("n",)))))
    for _ in ("compiled", "loaded"):
        run = XlaBackend(cache=tmp_path).compile(program)
        for count in (1, 2, 3):
            assert np.asarray(run(np.zeros(count, np.int32))[0]).sum() == 33 * count
        assert sum(x.shape == table.shape for x in jax.live_arrays()) == 1


def test_the_oldest_entries_go_and_other_files_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine" * 10_000)
    folder = Folder(tmp_path, most_bytes=10_000)
    for number in range(40):
        folder.write(f"{number:064x}", bytes(1000))
        os.utime(tmp_path / f"{number:064x}.xla", (number, number))
        assert folder.read(f"{0:064x}")
        assert sum(path.stat().st_size for path in tmp_path.glob("*.xla")) <= 10_000
    assert folder.read(f"{39:064x}") and not folder.read(f"{1:064x}")
    assert (tmp_path / "notes.txt").exists()


def test_a_fingerprint_covers_all_but_locations():
    def loop(step):
        f = ca.Builder()
        return f.build(f.while_loop(lambda f, x: x < 9, lambda f, x: x + step, 0.0))

    other = WEIGHTS.copy()
    other[-1, -1] = 7
    programs = [layer(), layer(other), layer(axis=1), loop(0.0), loop(-0.0), loop(1.0)]
    assert len(set(map(fingerprint, programs))) == len(programs)
    parts, elsewhere = layer(), loop(1.0).nodes[0].location
    moved = tuple(node._replace(location=elsewhere) for node in parts.nodes)
    assert fingerprint(dataclasses.replace(parts, nodes=moved)) == fingerprint(layer())


SCRIPT = """
import os, signal, sys
import numpy as np
import compute_api as ca

if sys.argv[1] == "dies":
    os.replace = lambda *arguments, **options: os.kill(os.getpid(), signal.SIGKILL)
f = ca.Builder()
x = f.parameter("x", ca.Shape("float32", (70, 70)))
run = ca.get_backend().compile(f.build(f.sort(f.cholesky(x @ x)), f.convert(x, dtype="int64")))
root, whole = run(np.eye(70, dtype=np.float32) * 3)
assert np.asarray(root).sum(0)[-1] == np.asarray(whole).sum() == 210
print(run.cached, "llvmlite.binding" in sys.modules)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it sets the cache folder as on Linux")
def test_across_processes(tmp_path):
    """With the default folder, and a copy of the backend whose lowering can be changed."""
    shutil.copytree(ROOT / "xla_backend", tmp_path / "xla_backend")
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "home"), "COMPUTE_CACHE": ""}

    def run(how="lives"):
        command = [sys.executable, "-c", SCRIPT, how]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == (-9 if how == "dies" else 0), done.stderr
        assert not done.stderr
        return done.stdout.split()

    run("dies")
    assert len(list((tmp_path / "home").rglob("*.partial"))) == 1
    assert run()[0] == "False"
    assert run() == ["True", "False"]
    with (tmp_path / "xla_backend" / "kernels" / "solvers.py").open("a") as file:
        file.write("KERNELS = dict(KERNELS)\n")
    assert run()[0] == "False"
