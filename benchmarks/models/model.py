"""`Model`: a network, its seeded weights and its inputs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from compute_api.dtypes import HostArray

RATE = 0.5  # Large, so that a step's change to a weight stands clear of that weight's rounding.


class Weight(NamedTuple):
    """Normally distributed."""

    dims: tuple[int, ...]
    deviation: float
    mean: float = 0
    torch_axes: tuple[int, ...] | None = None
    """The order in which PyTorch keeps its axes, if it is another."""


@dataclass(frozen=True)
class Model:
    """Nothing is drawn or compiled until the row is run."""

    name: str
    weights: Mapping[str, Weight]
    inputs: Callable[[], Sequence[HostArray]]
    """Images are NHWC."""
    network: Callable[..., Any]
    """Takes one framework's layers, then the cache if there is one, then the inputs."""
    ours: Callable[..., Any] | None = None
    """The same, if the examples have it. Takes a `Function` and the weights, not layers."""
    cache: Callable[[], Sequence[Sequence[HostArray]]] | None = None
    """A key-value cache. The network then returns the updated one after its result."""
    trains: bool = False
    """Whether the network gives a loss, and a call is one step of gradient descent on it."""
    note: str = ""

    def drawn(self) -> Iterator[tuple[str, HostArray]]:
        """The weights, one at a time, so that host copies do not add to the peak memory."""
        rng = np.random.default_rng(0)
        for name, weight in self.weights.items():
            array = rng.standard_normal(weight.dims, np.float32)
            array *= weight.deviation
            array += weight.mean
            yield name, array


def dense(name: str, inputs: int, outputs: int) -> dict[str, Weight]:
    return {
        f"{name}.weight": Weight((inputs, outputs), inputs**-0.5, torch_axes=(1, 0)),
        f"{name}.bias": Weight((outputs,), 0.1),
    }


def conv(name: str, taps: int, inputs: int, outputs: int) -> dict[str, Weight]:
    dims, deviation = (taps, taps, inputs, outputs), (taps * taps * inputs) ** -0.5
    return {f"{name}.weight": Weight(dims, deviation, torch_axes=(3, 2, 0, 1))}


def norm(name: str, width: int) -> dict[str, Weight]:
    return {f"{name}.weight": Weight((width,), 0.1, 1), f"{name}.bias": Weight((width,), 0.1)}


def batch_norm(name: str, width: int) -> dict[str, Weight]:
    return norm(name, width) | {
        f"{name}.running_mean": Weight((width,), 0.1),
        f"{name}.running_var": Weight((width,), 0.1, 1),
    }
