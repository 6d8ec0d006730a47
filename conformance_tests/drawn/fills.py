"""Sets of operands for one program. It is compiled once, so each further set costs little."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.choices import Need
from conformance_tests.inputs import random, special
from reference_backend.precision import narrow, wide

Fill = Callable[[np.random.Generator, HostArray], HostArray]
"""Makes an array like a given one, whose elements are spread from -4 to 4."""


def _scaled(change: Callable[[HostArray], HostArray]) -> Fill:
    return lambda rng, x: narrow(change(wide(x)), x.dtype) if x.dtype in dtypes.INEXACT else x


def _among(*values: float) -> Fill:
    def fill(rng: np.random.Generator, x: HostArray) -> HostArray:
        return narrow(np.asarray(rng.choice(np.array(values), x.shape)), x.dtype)

    return fill


def _sprinkled(share: float) -> Fill:
    def fill(rng: np.random.Generator, x: HostArray) -> HostArray:
        return np.where(rng.random(x.shape) < share, rng.choice(special(x.dtype), x.shape), x)

    return fill


def _ending_in(value: Callable[[ca.DType], float]) -> Fill:
    def fill(rng: np.random.Generator, x: HostArray) -> HostArray:
        x = x.copy()
        x.flat[-1:] = value(x.dtype) if x.dtype not in dtypes.COMPLEX else 100
        return x

    return fill


def _monotonic(step: int) -> Fill:
    return lambda rng, x: x.ravel()[np.argsort(wide(x).ravel())[::step]].reshape(x.shape)


def _magnitudes(rng: np.random.Generator, x: HostArray) -> HostArray:
    if x.dtype in dtypes.INEXACT:
        return narrow(wide(x) * 2.0 ** rng.integers(-6, 7, x.shape), x.dtype)
    return narrow(np.asarray(rng.integers(0, 2**64, x.shape, np.uint64)), x.dtype)


def _near_the_ends(rng: np.random.Generator, x: HostArray) -> HostArray:
    if x.dtype not in dtypes.INTEGER:
        return _magnitudes(rng, x)
    steps = rng.integers(0, 100, x.shape).astype(x.dtype)
    low, high = np.array([dtypes.lowest(x.dtype), dtypes.highest(x.dtype)], x.dtype)
    return np.asarray(np.where(rng.random(x.shape) < 0.5, low + steps, high - steps))


LATE_FILLS: list[Fill] = [
    _monotonic(1),
    _ending_in(lambda dtype: np.nan if dtype in dtypes.ANY_FLOAT else dtypes.highest(dtype)),
    _monotonic(-1),
]
"""These make the last elements decide, which is what tests a very long array."""

FILLS: list[Fill] = [
    _scaled(np.round),  # Ties.
    _sprinkled(1),
    _among(0.0, -0.0),
    _near_the_ends,
    _scaled(lambda x: x / 2048),  # An epsilon matters here.
    _sprinkled(0.1),
    *LATE_FILLS,
    _scaled(lambda x: x + 50),
    _among(-0.0, -0.0, -0.0, -0.0, -0.0, 0.0, -1),
    _magnitudes,
    _scaled(lambda x: -np.abs(x) - 1),
    _among(1),
]


def fillings(
    operands: Sequence[Need], seed: int, fills: Sequence[Fill] = FILLS
) -> Iterator[list[HostArray]]:
    """Plain numbers first, then each other kind, from a start that `seed` sets."""
    rng = np.random.default_rng(seed)
    start = seed % len(fills)
    for fill in [None, *fills[start:], *fills[:start]]:
        with np.errstate(all="ignore"):
            arrays = [_filled(rng, need, fill, is_first=i == 0) for i, need in enumerate(operands)]
        yield arrays


def _filled(rng: np.random.Generator, need: Need, fill: Fill | None, is_first: bool) -> HostArray:
    (dtype, dims), (low, high) = need.shape.key, need.span or (-4, 4)
    x = random(dtype, dims, int(rng.integers(2**32)), low=low, high=high)
    if fill is None or need.span or not x.size or not (is_first or rng.random() < 0.7):
        return x
    return np.array(fill(rng, x), dtype)


def with_special_ends(inputs: Sequence[HostArray], count: int) -> Iterator[list[HostArray]]:
    """Vectors like `inputs`, which begin and end with special values.

    Vector code leaves the ends of an array to other code, and that has faults of its own.
    """
    rng = np.random.default_rng(0)
    for turn in range(count):
        arrays = [x.copy() for x in inputs]
        for position, x in enumerate(arrays):
            values = special(x.dtype)
            in_turn = itertools.islice(itertools.cycle(values), 7 * turn, 7 * turn + 63)
            x[-63:] = rng.choice(values, 63) if position else list(in_turn)
            x[:16] = rng.choice(values, 16)
        yield arrays
