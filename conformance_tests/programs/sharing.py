"""One array in two roles, where a kernel that works in place would read what it has written."""

import numpy as np

import compute_api as ca
from conformance_tests.records import Case

_ROWS = np.arange(128 * 64, dtype=np.float32).reshape(128, 64) % 7
_NEXT = np.minimum(np.arange(1, 129, dtype=np.int32), 127)[:, None]


def _add_rows(f: ca.Function, x: ca.Value, indices: ca.Value, updates: ca.Value) -> ca.Value:
    return f.scatter(
        x, indices, updates, mode="add", offset_axes=[1], collapsed_axes=[0], indexed_axes=[0]
    )


def _in_a_loop(f: ca.Function, x: ca.Value) -> ca.Value:
    def body(f: ca.Function, i: ca.Value, x: ca.Value) -> tuple[ca.Value, ca.Value]:
        return i + 1, x + f.reverse(x, axes=0)

    result: ca.Value = f.while_loop(lambda f, i, x: i < 3, body, 0, x)[1]
    return result


CASES = [
    Case("rows-added-to-their-own", lambda f, x, i: _add_rows(f, x, i, x), [_ROWS, _NEXT]),
    Case(
        "indices-among-the-rows", lambda f, x: _add_rows(f, x, x[:, :1], x), [_ROWS.astype("int32")]
    ),
    Case("state-and-its-mirror", _in_a_loop, [_ROWS]),
]
