"""Joins this process to the others of one job, through `jax.distributed`."""

import socket
import time

import jax

import compute_api as ca
from compute_api.replicas import MAX_DEVICES

_LONGEST_TIMEOUT = 86_400


def check_options(
    devices: int, processes: int, process: int, coordinator: str | None, timeout: int
) -> None:
    """Raises unless these options of a config make sense together."""
    limits = {
        "devices": (devices, 1, MAX_DEVICES),
        "processes": (processes, 1, 2**20),
        "process": (process, 0, processes - 1),
        "timeout": (timeout, 1, _LONGEST_TIMEOUT),
    }
    for name, (value, least, most) in limits.items():
        if not least <= value <= most:
            raise ca.ConfigError(f"the option {name} is {value}; expected {least} to {most}")
    if coordinator is None:
        return
    host, _, port = str(coordinator).rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise ca.ConfigError(f"the option coordinator is {coordinator!r}; expected HOST:PORT")
    if processes == 1:
        raise ca.ConfigError("the option coordinator needs processes=2 or more")


def join(devices: int, processes: int, process: int, coordinator: str | None, timeout: int) -> None:
    """Returns once all have joined. This sets JAX's state for the whole process."""
    if not jax.distributed.is_initialized():
        if coordinator is None:
            raise ca.ConfigError(
                f"processes={processes} needs coordinator=HOST:PORT, where process 0 is to listen"
            )
        _check_reachable(coordinator, process, timeout)
        _connect(devices, processes, process, coordinator, timeout)
    if (jax.process_index(), jax.process_count()) != (process, processes):
        raise ca.ConfigError(
            f"the config says process {process} of {processes}, but JAX has already joined a job "
            f"as process {jax.process_index()} of {jax.process_count()}"
        )


def _check_reachable(coordinator: str, process: int, timeout: int) -> None:
    """Raises where JAX would end the whole process: if the address is taken, or nobody is there."""
    host, _, port = coordinator.rpartition(":")
    address, deadline = (host.strip("[]"), int(port)), time.monotonic() + timeout
    while True:
        try:
            if process == 0:
                family = socket.AF_INET6 if ":" in host else socket.AF_INET
                socket.create_server(address, family=family).close()
            else:
                socket.create_connection(address, timeout).close()
            return
        except OSError as error:
            if process == 0 or time.monotonic() > deadline:
                aim = "reach process 0" if process else "listen"
                raise ca.ConfigError(
                    f"process {process} cannot {aim} at {coordinator}: {error}"
                ) from error
        time.sleep(0.1)


def _connect(devices: int, processes: int, process: int, coordinator: str, timeout: int) -> None:
    watches = jax.config.jax_enable_preemption_service  # type: ignore[attr-defined]
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    try:
        jax.distributed.initialize(
            coordinator,
            processes,
            process,
            cluster_detection_method="deactivate",
            coordinator_bind_address=coordinator,  # By default it listens on every interface.
            initialization_timeout=timeout,
            heartbeat_timeout_seconds=timeout,
            shutdown_timeout_seconds=timeout,
        )
    except RuntimeError as error:
        raise ca.ConfigError(
            f"process {process} of {processes} cannot join the others at {coordinator}: {error}"
        ) from error
    finally:
        jax.config.update("jax_enable_preemption_service", watches)
    jax.config.update("jax_cpu_collectives_implementation", "gloo")
    if devices > 1:
        jax.config.update("jax_num_cpu_devices", devices)
