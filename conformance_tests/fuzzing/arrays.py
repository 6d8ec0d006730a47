"""The sizes and contents of a random program's inputs."""

import math

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.choices import Dice
from conformance_tests.inputs import random, random_bits, special
from reference_backend.precision import narrow, wide

SCALES: tuple[str, ...] = (
    ("tiny",) * 5 + ("vector",) * 5 + ("large",) * 6 + ("deep", "deep", "long", "empty")
)
SCALES += ("layer",) * 3
FILLS = ("spread", "whole", "positive", "sprinkled", "special", "bits", "uniform", "magnitudes")

_TINY = (1, 1, 2, 2, 3, 3, 4, 5)
_AROUND_VECTORS = (7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129, 260)
_LARGE = (4096, 4099, 4608, 8192, 9000, 17000)
_LONG = 40_000
_ROWS, _WIDTHS = (24, 40, 70, 130, 200), (130, 520, 1100)


def draw_dims(dice: Dice, scale: str, ranks: range) -> list[int]:
    """The sizes of an array of one of the `SCALES`, and one of these `ranks`."""
    rank = dice.between(5, 8) if scale == "deep" else dice.pick((0, 1, 1, 2, 2, 2, 2, 3, 3, 4))
    rank = min(max(rank, ranks[0], scale != "tiny"), ranks[-1])
    dims = [dice.pick(_TINY) for _ in range(rank)]
    if scale == "vector":
        dims[:2] = [dice.pick(_AROUND_VECTORS), dice.pick(_TINY + _AROUND_VECTORS[:6])][:rank]
    elif scale == "large" or (scale == "deep" and dice.chance()):
        if 1 < rank < 5 and dice.chance(0.7):
            dims[1] = dice.pick(_AROUND_VECTORS)
        dims[0] = math.ceil(dice.pick(_LARGE) / math.prod(dims[1:]))
    elif scale == "layer":  # As in a model, where kernels work in blocks.
        dims[:2] = [dice.pick(_WIDTHS), dice.pick(_ROWS)][:rank]
        dims[2:] = [min(size, 2) for size in dims[2:]]
    elif scale == "long":
        dims = [_LONG, dice.between(1, 3), *[1] * rank][:rank]
    elif scale == "empty":
        dims[0] = 0
    return dice.shuffled(dims)


def draw_array(
    dice: Dice, dtype: DType, dims: list[int], fill: str, span: tuple[float, float] | None = None
) -> HostArray:
    """An array with one of the `FILLS`. Most elements lie in `span`, if there is one."""
    seed = dice.seed()
    rng = np.random.default_rng(seed)
    low, high = span or ((0.25, 4) if fill == "positive" else (-4, 4))
    x, specials = random(dtype, dims, seed, low=low, high=high), special(dtype)
    if fill == "sprinkled" or (span and fill in ("special", "bits")):
        share = dice.pick((0.2, 1.5 / max(x.size, 4)))
        x = np.where(rng.random(dims) < share, rng.choice(specials, dims), x)
    elif span:
        pass
    elif fill == "special":
        x = rng.choice(specials, dims)
    elif fill == "bits":
        x = random_bits(dtype, dims, seed)
    elif fill == "uniform":  # Compilers have shorter forms for these.
        x = np.full(dims, dice.pick([*specials, *narrow(np.array([0, 1, 2, -1, 3] * 5), dtype)]))
    elif fill == "whole" and dtype in dtypes.INEXACT:  # Sums of these are exact, and they tie.
        x = narrow(np.round(wide(x)), dtype)
    elif fill == "magnitudes" and dtype in dtypes.INEXACT:
        with np.errstate(all="ignore"):
            x = narrow(wide(x) * 2.0 ** rng.integers(-12, 13, dims), dtype)
    elif fill == "magnitudes":
        x = random(dtype, dims, seed, low=-300, high=300)
    return np.array(x, dtype)
