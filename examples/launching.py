"""Runs an example on several devices, or as several processes."""

import argparse
import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence

import common
import compute_api as ca


def add_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that the other functions read."""
    parser.add_argument("--devices", type=common.positive, default=1, help="in each process")
    parser.add_argument("--processes", type=common.positive, default=1, help="to start here")
    parser.add_argument("--process", type=int, help="start none, but be this one of them")
    parser.add_argument("--coordinator", help="with --process: HOST:PORT of process 0")


def backend_for(options: argparse.Namespace) -> ca.Backend:
    """The backend of this process. With several, it returns once all have joined."""
    if options.processes == 1:
        if options.process is not None or options.coordinator:
            raise common.UsageError("--process and --coordinator need --processes 2 or more")
        return ca.get_backend(options.backend).with_devices(options.devices)
    config = {name: vars(options)[name] for name in ("devices", "processes", "process")}
    name = options.backend or os.environ.get("COMPUTE_BACKEND", "").strip() or "xla"
    return ca.get_backend({"name": name, "coordinator": options.coordinator, **config})


def leave(options: argparse.Namespace) -> None:
    """Ends the job, so that one process can go on for longer than the others would wait."""
    if options.processes > 1:
        import jax

        jax.distributed.shutdown()


def launch(script: str, arguments: Sequence[str], options: argparse.Namespace) -> bool:
    """Runs `script` once for each process, on this machine. If one fails, it stops the others."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        coordinator = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [sys.executable, script, *arguments, "--coordinator", coordinator, "--process"]
    children = [subprocess.Popen([*command, str(i)]) for i in range(options.processes)]
    try:
        while None in (codes := [child.poll() for child in children]) and not any(codes):
            time.sleep(0.05)
    finally:
        for child in children:
            child.kill()
            child.wait()
    for index, code in enumerate(codes):
        if code not in (None, 0, 1):  # With 1, a check has failed, and has said so.
            cause = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
            raise common.UsageError(f"process {index} {cause}, so the others were stopped")
    return not any(codes)
