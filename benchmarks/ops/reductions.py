"""Reductions and running sums."""

from functools import partial

from benchmarks.ops.op import Op, constant, node, normal, sized, text


def total(name: str, axis: int, *dims: int) -> Op:
    return Op(
        f"{name}, {text(dims)}",
        [normal(*dims)],
        ours=lambda f, x: f.reduce_sum(x, axes=axis),
        jax=lambda x: x.sum(axis),
        torch=lambda t, x: x.sum(axis),
        onnx=[constant("k", [axis]), node("ReduceSum", "ak", keepdims=0)],
        numpy=lambda x: x.sum(axis),
    )


def row_max(*dims: int) -> Op:
    return Op(
        f"row max, {text(dims)}",
        [normal(*dims)],
        ours=lambda f, x: f.reduce_max(x, axes=1),
        jax=lambda x: x.max(1),
        torch=lambda t, x: x.amax(1),
        onnx=[constant("k", [1]), node("ReduceMax", "ak", keepdims=0)],
        numpy=lambda x: x.max(1),
    )


def cumsum(name: str, axis: int, *dims: int) -> Op:
    return Op(
        f"{name}, {text(dims)}",
        [normal(*dims)],
        ours=lambda f, x: f.cumsum(x, axis=axis),
        jax=lambda x: x.cumsum(axis),
        torch=lambda t, x: x.cumsum(axis),
        onnx=[constant("k", axis), node("CumSum", "ak")],
        numpy=lambda x: x.cumsum(axis),
    )


_SIZES = (1024, 768), (4096, 1024), (2003, 1031)
OPS = {
    **sized(partial(total, "row sum", 1), *_SIZES),
    **sized(partial(total, "column sum", 0), *_SIZES),
    **sized(row_max, *_SIZES),
    **sized(partial(cumsum, "cumsum", -1), (50257,), (1 << 22,), (101, 10007)),
    **sized(partial(cumsum, "cumsum down", 0), (256, 256), (2048, 2048), (1009, 1031)),
}
