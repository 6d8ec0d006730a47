"""Gathers and scatters of rows, as an embedding and its gradient do them."""

from typing import Any

import numpy as np

from benchmarks.ops.op import Op, indices, node, normal, sized


def gather(count: int, rows: int, width: int) -> Op:
    return Op(
        f"gather, {count} rows of {rows}x{width}",
        [normal(rows, width), indices(count, rows)],
        ours=lambda f, table, at: f.take(table, at),
        jax=lambda table, at: table[at],
        torch=lambda t, table, at: table.index_select(0, at),
        onnx=[node("Gather", "ab")],
        numpy=lambda table, at: table.take(at, 0),
        weights="a",
    )


def scatter_add(count: int, rows: int, width: int) -> Op:
    def in_numpy(table: Any, at: Any, updates: Any) -> Any:
        result = table.copy()
        np.add.at(result, at, updates)
        return result

    return Op(
        f"scatter-add, {count} rows into {rows}x{width}",
        [normal(rows, width), indices(count, rows), normal(count, width)],
        ours=lambda f, table, at, updates: f.scatter(
            table,
            at[:, None],
            updates,
            offset_axes=[1],
            collapsed_axes=[0],
            indexed_axes=[0],
            mode="add",
        ),
        jax=lambda table, at, updates: table.at[at].add(updates),
        torch=lambda t, table, at, updates: table.index_add(0, at, updates),
        numpy=in_numpy,
        note="ONNX Runtime is left out of scatter-add: on several threads, its ScatterND can give "
        "wrong sums where indices repeat.",
    )


OPS = {
    **sized(gather, (1024, 30522, 384), (16384, 30522, 384), (10007, 5003, 131)),
    **sized(scatter_add, (512, 1000, 256), (16384, 8192, 384), (10007, 5003, 131)),
}
