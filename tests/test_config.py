"""Choosing a backend."""

import asyncio
import os
import subprocess
import sys
import threading

import pytest

import compute_api as ca
from reference_backend import ReferenceBackend


class Tunable(ReferenceBackend):
    name = "tunable"

    def __init__(self, device="cpu", *, lanes=1, eager=False):
        super().__init__()
        self.device, self.lanes, self.eager = device, lanes, eager


def test_the_order_is_argument_block_environment_default(monkeypatch):
    assert ca.get_backend().name == "xla"
    monkeypatch.setenv("COMPUTE_BACKEND", " Reference\r\n")
    assert ca.get_backend().name == "reference"
    with ca.use_backend("crosscheck:xla") as chosen:
        assert ca.get_backend() is chosen
        assert ca.get_backend("xla").name == "xla"
    assert ca.get_backend().name == "reference"
    monkeypatch.setenv("COMPUTE_BACKEND", "  ")
    assert ca.get_backend().name == "xla"


def test_case_and_spaces_do_not_matter():
    backend = ca.get_backend("xla:cpu,tune=off")
    assert ca.get_backend("  XLA : Cpu , TUNE = off, ") is backend
    assert ca.get_backend(backend) is backend
    assert ca.get_backend({"Name": "XLA", "device": "cpu", "tune": False}).kernels.keys() == (
        backend.kernels.keys()
    )


def test_an_import_path_gets_its_device_and_typed_options():
    backend = ca.get_backend(f"{__name__}.Tunable:npu:1, lanes=4, eager=ON")
    assert (backend.device, backend.lanes, backend.eager) == ("npu:1", 4, True)


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ("tpu", "unknown backend 'tpu'; expected one of .*reference, .*xla"),
        ("xla:abacus", "'abacus' is unknown; expected one of cpu"),
        ("xla:cpu:9", "'cpu:9' is not available here"),
        ("reference:cuda", "unknown device 'cuda' for reference; expected cpu"),
        ("xla,speed=9", "unknown option 'speed' for xla; expected one of tune"),
        ("reference,tune=off", "it has no options"),
        ("xla,tune=maybe", "expected on or off"),
        ("xla,tune", "expected option=value"),
        ("xla,tune=on,TUNE=off", "given twice"),
        ("", "cannot read the config"),
        ("xla:", "cannot read the config"),
        ({"device": "cpu"}, "needs a string under 'name'"),
        (7, "expected a config string, a mapping or a Backend, got 7"),
        ("no_such_module.Backend", "cannot import"),
        ("os.sep", "expected a Backend class or a factory"),
        ("builtins.dict", "expected a compute_api.Backend"),
        ("os.getcwd", "expected a compute_api.Backend"),
        (f"{__name__}.Tunable,lanes=many", "expected an integer"),
    ],
)
def test_bad_configs_say_what_is_valid(config, says):
    with pytest.raises(ca.ConfigError, match=says):
        ca.get_backend(config)


def test_a_bad_environment_variable_is_named(monkeypatch):
    monkeypatch.setenv("COMPUTE_BACKEND", "xlaa")
    with pytest.raises(ca.ConfigError, match="COMPUTE_BACKEND=xlaa: unknown backend"):
        ca.get_backend()


def test_use_backend_is_undone_by_an_exception():
    with pytest.raises(KeyError), ca.use_backend("reference"):
        raise KeyError
    assert ca.get_backend().name == "xla"


def test_threads_each_have_their_own_choice():
    both_inside, seen = threading.Barrier(2, timeout=60), {}

    def work(name):
        with ca.use_backend(name):
            both_inside.wait()
            seen[name] = ca.get_backend().name
            both_inside.wait()

    threads = [threading.Thread(target=work, args=[name]) for name in ("xla", "reference")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == {"xla": "xla", "reference": "reference"}


def test_tasks_each_have_their_own_choice():
    async def work(name):
        with ca.use_backend(name):
            await asyncio.sleep(0)
            return ca.get_backend().name

    async def both():
        return await asyncio.gather(work("reference"), work("xla"), work("reference"))

    assert asyncio.run(both()) == ["reference", "xla", "reference"]


def describe(**environment):
    command = [sys.executable, "-m", "compute_api"]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_the_command_lists_backends_from_entry_points(tmp_path):
    (tmp_path / "plugin.py").write_text(
        "from reference_backend import ReferenceBackend\n"
        "class Abacus(ReferenceBackend):\n"
        "    name, device = 'abacus', 'beads'\n"
    )
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[compute_api.backends]\nabacus = plugin:Abacus\nbroken = plugin:Missing\n"
    )
    done = describe(PYTHONPATH=str(tmp_path), COMPUTE_BACKEND="Abacus")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 0
    assert {"abacus devices: beads", "reference devices: cpu"} <= set(lines)
    assert any(line.startswith("broken cannot be loaded") for line in lines)
    assert lines[-2:] == [
        "Active config: Abacus (from COMPUTE_BACKEND)",
        "Active backend: abacus:beads",
    ]


def test_the_command_fails_on_a_bad_config():
    done = describe(COMPUTE_BACKEND="nope")
    assert done.returncode == 2
    assert "unknown backend 'nope'" in done.stderr


def test_a_file_name_is_not_an_import_path():
    with pytest.raises(ca.ConfigError, match="is a file; expected an import path"):
        ca.get_backend("mine.py")
