"""Cases for broadcasts."""

from typing import Any

import compute_api as ca
from conformance_tests.bounds import BITS
from conformance_tests.choices import Choices
from conformance_tests.helpers.moves import TABLE, move_cases, refusal
from conformance_tests.records import Case, OpRecord, op
from conformance_tests.usage import Usage


def _draw_grown(c: Choices, x: ca.Value) -> list[int]:
    return [c.size() if n == 1 else n for n in x.dims]


def _use_broadcast_in_dim(c: Choices, x: ca.Value) -> Any:
    places = c.shuffled(range(x.rank + c.between(1, 2)))
    axes = places[: x.rank] if c.chance(0.3) else sorted(places[: x.rank])
    sizes = dict(zip(axes, _draw_grown(c, x), strict=True))
    dims = [sizes[axis] if axis in sizes else c.size() for axis in sorted(places)]
    return c.apply(x, dims=dims, axes=axes)


RECORDS = [
    OpRecord(
        "broadcast_in_dim",
        BITS,
        move_cases(
            "broadcast_in_dim",
            ([33, 1], {"dims": (5, 33, 3, 9), "axes": (1, -1)}),
            ([3, 5], {"dims": (5, 2, 3), "axes": (2, 0)}),
            ([], {"dims": (67,), "axes": ()}),
            ([1, 3], {"dims": (0, 3), "axes": (0, 1)}),
        ),
        known=[
            Case(
                "columns",
                op("broadcast_in_dim", dims=(3, 2), axes=[0]),
                [TABLE[0]],
                [[1, 1], [2, 2], [3, 3]],
            ),
            Case("transposing", op("broadcast_in_dim", dims=(3, 2), axes=(1, 0)), [TABLE], TABLE.T),
        ],
        invalid=[
            refusal("broadcast_in_dim", "2 entries", dims=(2, 3), axes=[0]),
            refusal("broadcast_in_dim", "out of range", dims=(2, 3), axes=(0, 2)),
            refusal("broadcast_in_dim", "twice", dims=(2, 3), axes=(0, 0)),
            refusal("broadcast_in_dim", "expected size 1 or 4", dims=(2, 4), axes=(0, 1)),
            refusal("broadcast_in_dim", "at least 0", dims=(2, 3, -1), axes=(0, 1)),
        ],
        usage=Usage(_use_broadcast_in_dim, range(7)),
    ),
    OpRecord(
        "broadcast_to",
        None,
        move_cases("broadcast_to", ([5, 1], {"dims": (2, 5, 3)}), ([1], {"dims": (0,)})),
        known=[Case("rows", op("broadcast_to", dims=(2, 3)), [TABLE[0]], [[1, 2, 3], [1, 2, 3]])],
        invalid=[
            refusal("broadcast_to", "expected at least 2", dims=[3]),
            refusal("broadcast_to", "cannot broadcast size 2", dims=(1, 3)),
            refusal("broadcast_to", "at least 0", dims=(-1, 3)),
        ],
        usage=Usage(lambda c, x: c.apply(x, dims=[c.size(), *_draw_grown(c, x)]), range(8)),
    ),
    OpRecord(
        "broadcast",
        None,
        move_cases("broadcast", ([5], {"dims": (2, 3)}), ([], {"dims": 0}), ([3], {"dims": ()})),
        known=[Case("leading", op("broadcast", dims=3), [TABLE], [TABLE.tolist()] * 3)],
        invalid=[
            refusal("broadcast", "at least 0", dims=-1),
            refusal("broadcast", "past the limit", dims=2**48),
        ],
        usage=Usage(lambda c, x: c.apply(x, dims=[c.size()]), range(8)),
    ),
]
