"""Several processes, over 127.0.0.1."""

import socket
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from conftest import ROOT

import compute_api as ca
import train

START = """
    import os, signal, sys
    import numpy as np
    import compute_api as ca

    backend = ca.get_backend(sys.argv[1])
    own = backend.local_replicas(4)
    f = ca.Builder("total")
    x = f.parameter("x", ca.Shape("float32", [4]))
    run = backend.compile(f.build(f.all_reduce(x), f.axis_index()), replicas=4)
    totals, numbers = run([np.full(4, i, np.float32) for i in own])
    print([int(np.asarray(y)[0]) for y in totals], [int(np.array(y)) for y in numbers], flush=True)
"""
SURVIVE = """
    try:
        run(totals)
    except ca.ExecutionError as error:
        print(error, flush=True)
"""


@pytest.fixture
def start():
    """Starts a script as one of two processes, each with two devices."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        config = f"xla,devices=2,processes=2,coordinator=127.0.0.1:{probe.getsockname()[1]}"
    children = []

    def start(index, script, timeout):
        own = f"{config},process={index},timeout={timeout}"
        command = [sys.executable, "-c", textwrap.dedent(script), own]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        children.append(subprocess.Popen(command, text=True, cwd=ROOT, **pipes))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.communicate()


def test_a_coordinator_that_is_taken_or_absent_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config = f"xla,processes=2,timeout=1,coordinator=127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(ca.ConfigError, match="process 0 cannot listen"):
            ca.get_backend(config)
    with pytest.raises(ca.ConfigError, match="process 1 cannot reach process 0"):
        ca.get_backend(f"{config},process=1")


def test_two_processes_share_a_program_until_one_dies(start):
    mesh = """
    split = backend.compile(f.build(f.cumsum(x, axis=0)), mesh={"a": 4}, shardings={"x": ["a"]})
    print(np.asarray(*split(*split([1.0, 2.0, 3.0, 4.0]))), flush=True)
    """
    first = start(0, START + mesh + SURVIVE + "    os._exit(0)", 60)
    second = start(1, START + mesh + "os.kill(os.getpid(), signal.SIGKILL)", 60)
    (said, errors), (last_words, _) = (child.communicate(timeout=120) for child in (first, second))
    assert "[6, 6] [0, 1]\n" in said, errors
    assert "[6, 6] [2, 3]\n" in last_words
    assert all("[ 1.  4. 10. 20.]\n" in text for text in (said, last_words))
    assert "total: a run across processes failed, as it does when one of them has died" in said


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("lost", "how"),
    [
        (0, "os.kill(os.getpid(), signal.SIGKILL)"),
        (1, "os.kill(os.getpid(), signal.SIGKILL)"),
        (1, "os.kill(os.getpid(), signal.SIGSTOP)"),
        (1, "raise KeyError"),
        (1, None),
    ],
)
def test_a_lost_process_ends_the_other_in_time(start, lost, how):
    if how:
        start(lost, f"{START}    {how}", 5)
    survivor = start(1 - lost, START + SURVIVE, 5)
    _, errors = survivor.communicate(timeout=40)
    assert survivor.returncode != 0
    assert "JAX distributed service detected fatal errors" in errors


@pytest.mark.sweep
def test_training_in_two_processes_gives_the_losses_of_one(capfd):
    curves = []
    for options in ([], ["--processes", "2"], ["--devices", "4"]):
        assert train.main(["--epochs", "2", *options])
        line = next(x for x in capfd.readouterr().out.splitlines() if x.startswith("Loss"))
        curves.append([float(word) for word in line.split()[3:]])
    np.testing.assert_allclose(curves[1:], [curves[0]] * 2, atol=2e-4)
