"""Windows over every axis, as StableHLO and JAX give them, in the terms of our pools."""

from typing import Any

from compute_api.ops.geometry import SPATIAL_LETTERS


def as_pool(geometry: dict[str, Any]) -> dict[str, Any] | None:
    """The attributes of a pool, if two of the axes stand still."""
    along = list(zip(*geometry.values(), strict=True))
    still = [axis for axis, steps in enumerate(along) if steps == (1, 1, [0, 0])]
    if len(still) < 2:
        return None
    names, letters = {still[0]: "N", still[-1]: "C"}, iter(SPATIAL_LETTERS)
    spatial = {
        key: [x for axis, x in enumerate(given) if axis not in names]
        for key, given in geometry.items()
    }
    return {
        **spatial,
        "layout": "".join(names.get(axis) or next(letters) for axis in range(len(along))),
    }
