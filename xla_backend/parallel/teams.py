"""`Team`: the devices that a backend may spread a program over."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
from jaxlib import xla_client

import compute_api as ca
from xla_backend.devices import find_device


class Team(NamedTuple):
    """Each process has as many devices as every other."""

    by_process: Sequence[Sequence[Any]]
    process: int = 0
    """The number of this one."""

    @property
    def local(self) -> Sequence[Any]:
        """The devices of this process."""
        return self.by_process[self.process]

    @property
    def size(self) -> int:
        return len(self.by_process) * len(self.local)

    def share(self, count: int, what: str) -> int:
        """How many of `count` devices lie in each process. `what` asks for them."""
        processes = len(self.by_process)
        if count % processes:
            raise ca.ArgumentError(
                f"{what} cannot be shared among {processes} processes; "
                f"expected a multiple of {processes}"
            )
        if count > self.size:
            raise ca.ArgumentError(
                f"{what} needs {count} devices, but the backend has {self.size}; "
                f"add the option devices={count // processes} to its config"
            )
        return count // processes

    def take(self, count: int, what: str) -> list[Any]:
        """`count` devices: those of process 0, then as many of process 1, and so on."""
        share = self.share(count, what)
        return [device for devices in self.by_process for device in devices[:share]]


def find_team(name: str, count: int, processes: int = 1) -> Team:
    """`count` devices of each process, from the one that `name` names."""
    first, (platform, _, index) = find_device(name), name.partition(":")
    start = int(index or 0)
    owners = range(processes) if processes > 1 else [first.process_index]
    found = [jax.local_devices(owner, platform)[start : start + count] for owner in owners]
    if (fewest := min(map(len, found))) == count:
        return Team(found, first.process_index if processes > 1 else 0)
    if platform == "cpu" and processes == 1:
        return Team([_own_cpu_devices(count)])
    raise ca.ConfigError(f"the option devices is {count}, but from {name!r} on there are {fewest}")


@functools.cache
def _own_cpu_devices(count: int) -> Sequence[Any]:
    """JAX's own number of CPU devices is a global setting, and fixed once it has started."""
    client: Any = xla_client.make_cpu_client(num_devices=count)
    return tuple(client.devices())
