"""Who takes part in a run, and on which rows."""

import importlib.util
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

OURS = "ours"
JAX_BRIDGE = "JAX bridge"
TORCH_BRIDGE = "PyTorch bridge"
JAX = "jax.jit"
EAGER = "PyTorch"
INDUCTOR = "inductor"
ONNX = "ONNX Runtime"
NUMPY = "NumPy"

BRIDGES = (JAX_BRIDGE, TORCH_BRIDGE)
PEERS = (JAX, EAGER, INDUCTOR, ONNX, NUMPY)


class Choice(NamedTuple):
    """A contender that `--peers` can name, and the packages that it needs."""

    name: str
    needs: tuple[str, ...] = ()

    def missing(self) -> list[str]:
        return [package for package in self.needs if not is_installed(package)]


CHOICES = {
    "jax-bridge": Choice(JAX_BRIDGE),
    "torch-bridge": Choice(TORCH_BRIDGE, ("torch",)),
    "jax": Choice(JAX),
    "torch": Choice(EAGER, ("torch",)),
    "inductor": Choice(INDUCTOR, ("torch",)),
    "onnx": Choice(ONNX, ("onnx", "onnxruntime")),
    "numpy": Choice(NUMPY),
}


@dataclass(frozen=True)
class Selection:
    """The contenders beside ours, and texts of which a row's name must hold one, if any."""

    contenders: Collection[str]
    texts: Sequence[str] = ()

    def wants(self, name: str) -> bool:
        return not self.texts or any(text.lower() in name.lower() for text in self.texts)


def is_installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None
