"""`Op`: one op at one size, as each contender's user would write it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from compute_api.dtypes import HostArray

Code = Callable[..., Any]
Draw = Callable[[np.random.Generator], HostArray]
Dims = tuple[int, ...]

SIZES = ("small", "large", "awkward")


class Node(NamedTuple):
    """An ONNX node. The op's inputs are named a, b, c..., and its results y and z."""

    op: str
    inputs: str
    outputs: str
    attributes: dict[str, Any]


def node(op: str, inputs: str = "a", outputs: str = "y", **attributes: Any) -> Node:
    return Node(op, inputs, outputs, attributes)


def constant(name: str, value: Any) -> Node:
    return node("Constant", "", name, value=np.asarray(value))


@dataclass(frozen=True)
class Op:
    """Nothing is drawn or compiled until the row is run."""

    name: str
    inputs: Sequence[Draw]
    """Images are NCHW, and kernels OIHW."""
    ours: Code | None
    """Takes a `Function` first. None stands for the program that the bridge makes of `jax`."""
    jax: Code
    torch: Code | None = None
    """Takes the module `torch` first, which need not be installed."""
    onnx: Sequence[Node] = ()
    numpy: Code | None = None
    weights: str = ""
    """The inputs that ONNX Runtime may treat as constants."""
    channels_last: tuple[str, str] = ("", "")
    """The leading inputs and results that are laid out as NHWC (i) or HWIO (k)."""
    gradient: bool = False
    """The last input is the result's gradient. Gives the result, then the others' gradients."""
    reference: bool = False
    """Whether the peers give other values, so that ours is checked against the reference."""
    note: str = ""


def sized(make: Callable[..., Op], *sizes: Sequence[Any]) -> dict[str, Op]:
    """`make` at a small, a large and an awkward size, by the name of the row."""
    ops = {label: make(*size) for label, size in zip(SIZES, sizes, strict=True)}
    return {f"{op.name} ({label})": op for label, op in ops.items()}


def text(dims: Sequence[int]) -> str:
    return "x".join(map(str, dims))


def image_text(layout: str, dims: Dims) -> str:
    """NCHW `dims`, as they lie in `layout`."""
    return f"{layout} {text([dims['NCHW'.index(axis)] for axis in layout])}"


def normal(*dims: int) -> Draw:
    return lambda rng: rng.standard_normal(dims, np.float32)


def indices(count: int, limit: int) -> Draw:
    return lambda rng: rng.integers(limit, size=count, dtype=np.int32)
