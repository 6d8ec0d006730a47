"""A user's script. `test_typing.py` checks it with strict mypy, and runs it."""

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, assert_type

import jax
import numpy as np
import numpy.typing as npt

import compute_api as ca
from compute_bridges import stablehlo
from compute_bridges.jax import jit as jax_jit
from reference_backend import KERNELS, ReferenceBackend
from xla_backend import XlaBackend, XlaExecutable

Array = npt.NDArray[Any]
X, W = np.ones((4, 2), np.float32), np.ones((2, 2), np.float32)


def dense(f: ca.Function, x: ca.Value, w: ca.Value) -> ca.Value:
    return f.softmax(x @ w + 1.0)


def dense_program(rows: int | str = 4) -> ca.Program:
    f = ca.Builder("dense")
    x = assert_type(f.parameter("x", ca.Shape("float32", (rows, 2))), ca.Value)
    return f.build(dense(f, x, f.parameter("w", ca.Shape(np.float32, [2, 2]))))


def shapes_and_dtypes() -> None:
    shape = ca.Shape(ca.dtypes.bfloat16, (8, 64))
    assert assert_type(shape[0], int) * assert_type(shape[1:], tuple[int, ...])[0] == shape.size
    assert assert_type(shape.dtype, ca.DType) == ca.as_dtype("bfloat16")
    assert assert_type(ca.promote_types("int8", np.int16), ca.DType) == np.int16
    assert assert_type(ca.broadcast_shapes((3, 1), [2]), tuple[int, ...]) == (3, 2)
    assert ca.minimum_broadcast_shapes((3, 2), (3, 2)) == ((6,), (6,))
    assert assert_type(ca.canonical_axis(-1, 3), int) == 2
    assert ca.highest("int8") + ca.lowest("int8") == -1
    assert assert_type(ca.OPS["add"].tier, ca.Tier) is ca.Tier.PRIMITIVE
    assert "add" in assert_type(ca.CORE_OPS, frozenset[str])


def operators_and_ops() -> None:
    f = ca.Builder()
    x, n = f.constant([1.0, 2.0]), f.constant([1, 2], "int32")
    assert_type(-abs(2 * x**2 / 4 - x), ca.Value)
    assert_type(~((n << 1) & 3 | n ^ 1), ca.Value)
    assert_type((x < 2) & (x == 1) & (x != x), ca.Value)
    assert_type(np.ones((2, 2), np.float32) @ x, ca.Value)
    assert_type(x[None, ..., ::2], ca.Value)
    assert_type(f.matmul(W, x) + np.float32(1), ca.Value)
    assert assert_type(x.dims, tuple[int, ...]) == (2,)
    assert assert_type(x.rank, int) == 1

    operands: list[ca.Operand] = [x, 1.0, [1.0, 2.0], W]
    assert_type(f.where(x > 1, operands[1], x), ca.Value)
    assert_type(f.concatenate(x, x, axis=0), ca.Value)
    assert_type(f.reduce_sum(f.reshape(x, dims=(1, -1)), axes=[0]), ca.Value)
    assert_type(f.convert(x, dtype="float16"), ca.Value)
    assert_type(f.top_k(x, k=1), tuple[ca.Value, ca.Value])
    assert_type(f.rng_normal(ca.rng_state(0), shape=x.shape), tuple[ca.Value, ca.Value])
    assert assert_type(ca.evaluate(f.cumsum(n, axis=0), "reference"), Array).tolist() == [1, 3]


def regions() -> None:
    def small(f: ca.Function, steps: ca.Value, total: ca.Value) -> ca.Value:
        return total < 100

    def triple(f: ca.Function, steps: ca.Value, total: ca.Value) -> tuple[ca.Value, ca.Value]:
        return steps + 1, total * 3

    def add(f: ca.Function, a: ca.Value, b: ca.Value) -> ca.Value:
        return a + b

    f = ca.Builder()
    steps, total = assert_type(f.while_loop(small, triple, 0, 1), tuple[ca.Value, ca.Value])
    chosen = assert_type(f.cond(steps > 3, add, lambda f, a, b: a, steps, total), ca.Value)
    summed = assert_type(f.reduce(add, [1, 2], 0), ca.Value)
    assert ca.evaluate([chosen, summed], "reference") == [248, 3]
    loop = assert_type(f.build(total).nodes[-1], ca.Node)
    assert all(isinstance(region, ca.Region) for region in loop.regions)


def programs() -> None:
    f = ca.Builder()
    with ca.source_location("model.py", 40):
        x = f.parameter("x", ca.Shape("float32", (4, 2))) * 2
    (y,) = assert_type(dense_program().replay(f, x, W), tuple[ca.Value, ...])
    assert assert_type(f.build(y).nodes[0].location, ca.Location) == ("model.py", 40)


def jitting() -> None:
    @ca.jit(backend="reference", static="axis", donate=["state"])
    def step(f: ca.Function, state: dict[str, ca.Value], axis: int) -> dict[str, ca.Value]:
        return {"x": f.softmax(state["x"], axis=axis)}

    plain = ca.jit(dense)
    y = assert_type(plain(X, W), ca.Buffer)
    state = step({"x": ca.get_backend("reference").buffer(X)}, axis=1)
    np.testing.assert_allclose(y, assert_type(state, dict[str, ca.Buffer])["x"])
    best = ca.jit(ca.Function.top_k, backend="reference", static="k")
    assert len(assert_type(best(X, k=1), tuple[ca.Buffer, ...])) == 2
    assert_type(ca.jit(lambda f, x: [{"x": x}], backend="reference")(X), Any)
    assert isinstance(plain.__wrapped__(f := ca.Builder(), f.constant(X), W), ca.Value)
    assert_type(plain.program(X, ca.Shape("float32", (2, 2))), ca.Program)


def buffers_and_donation() -> None:
    backend = assert_type(ca.get_backend({"name": "xla", "tune": False}), ca.Backend)
    run = assert_type(backend.compile(dense_program(), donate="x"), ca.Executable)
    x = assert_type(backend.buffer(X), ca.Buffer)
    (y,) = assert_type(run(x, backend.from_dlpack(backend.buffer(W))), tuple[ca.Buffer, ...])
    assert assert_type(x.donated, bool)
    assert assert_type(copy.copy(y).wait().shape, ca.Shape) == x.shape
    assert assert_type(np.asarray(y, np.float32), npt.NDArray[np.float32])[0, 0] == 0.5
    assert assert_type(np.asarray(y), Array).shape == np.from_dlpack(y).shape
    assert not assert_type(run.cached, bool)
    assert isinstance(backend, XlaBackend) and isinstance(run, XlaExecutable)
    assert "dot_general" in assert_type(run.stablehlo, str)


def named_axes() -> None:
    program = dense_program("batch")
    assert assert_type(program.named_axes, frozenset[str]) == {"batch"}
    assert not assert_type(program.specialise(batch=4), ca.Program).named_axes
    run = ca.get_backend("reference").compile(program)
    assert run(X, W)[0].shape[0] == 4
    assert assert_type(run.specialised(batch=1), ca.Executable)(X[:1], W)[0].shape[0] == 1


def devices() -> None:
    with ca.use_backend("reference") as active:
        backend = assert_type(active, ca.Backend).with_devices(2)
    f = ca.Builder()
    program = f.build(f.all_reduce(f.parameter("x", ca.Shape("int32"))))
    (totals,) = backend.compile(program, replicas=2)([1, 2])
    assert [np.asarray(y) for y in assert_type(totals, tuple[ca.Buffer, ...])] == [3, 3]
    split = backend.compile(dense_program(), mesh={"data": 2}, shardings={"x": ["data", None]})
    assert assert_type(split(X, W)[0], ca.Buffer).shape.dims == (4, 2)


def profiling() -> None:
    with ca.profile() as times:
        ca.jit(dense, backend="reference")(X, W)
    assert assert_type(assert_type(times, ca.Profile).lines[0].seconds, float) > 0


def call(*operands: Array, body: ca.BoundRegion) -> Sequence[Array]:
    return body(*operands)


class Tiny(ca.Backend):
    name = "tiny"
    dtypes = frozenset({ca.dtypes.float32})
    kernels = {"sqrt": np.sqrt, "div": ca.Kernel(np.divide, dtypes=["float32"]), "call": call}  # noqa: RUF012

    def to_device(self, array: Array) -> Array:
        return array

    def to_host(self, array: Array) -> Array:
        return array


def own_backends() -> None:
    assert assert_type(Tiny().support("sqrt", "float32"), ca.Support) == "native"
    assert not Tiny().capabilities()["exp"]["float32"]
    assert ca.evaluate(ca.Builder().rsqrt(4.0), Tiny()) == 0.5
    swapped = ReferenceBackend(kernels=KERNELS | {"sqrt": np.negative})
    assert ca.evaluate(ca.Builder().sqrt(4.0), swapped) == -4


class Traced(ca.Value):
    def __init__(self, function: ca.Function, shape: ca.Shape) -> None:
        self.function, self.shape = function, shape


class ShapesOnly(ca.Function):
    def emit(
        self,
        op: str,
        operands: Sequence[ca.Value],
        attributes: Mapping[str, Any],
        shapes: Sequence[ca.Shape],
    ) -> Sequence[ca.Value]:
        return [Traced(self, shape) for shape in shapes]


def own_function() -> None:
    assert dense_program().replay(ShapesOnly(), X, W)[0].dims == (4, 2)


def errors() -> None:
    try:
        ca.Builder().matmul(X, X)
    except ca.ShapeError as error:
        assert assert_type(error.op, str | None) == "matmul"
        assert assert_type(error.location, ca.Location | None)
    else:
        raise AssertionError("the shapes do not fit")
    of_builders = (ca.ArgumentError, ca.DTypeError, ca.ScopeError)
    of_backends = (ca.ConfigError, ca.ExecutionError, ca.NotSupportedError, ca.WrongArrayError)
    for kind in (*of_builders, *of_backends, ca.MismatchError):
        assert issubclass(kind, ca.ComputeError)


def bridges() -> None:
    @jax_jit(backend="reference", static_argnames="factor")
    def scale(x: jax.Array, factor: float) -> jax.Array:
        return x * factor

    y: jax.Array = scale(jax.numpy.ones(2), factor=3.0)
    assert y[0] == 3
    program = assert_type(jax_jit(jax.numpy.exp).program(y), ca.Program)
    text = assert_type(stablehlo.export(program), str)
    artifact = assert_type(stablehlo.serialize(program), bytes)
    assert assert_type(stablehlo.load(artifact), ca.Program).outputs[0].shape.dims == (2,)
    assert assert_type(stablehlo.Module(text).parameters, list[ca.Shape])[0].dims == (2,)


if TYPE_CHECKING:
    # Strict mypy reports a comment that silences nothing, so each of these must be refused.
    def mistakes(f: ca.Builder, x: ca.Value, backend: ca.Backend, y: ca.Buffer) -> None:
        f.softmax(x, 0)  # type: ignore[call-arg]
        f.softmax(x, axis="last")  # type: ignore[arg-type]
        f.sofmax(x)  # type: ignore[attr-defined]
        f.top_k(x)  # type: ignore[call-arg]
        f.add(x, None)  # type: ignore[arg-type]
        f.parameter("x", (8, 64))  # type: ignore[arg-type]
        f.while_loop(x, dense, x)  # type: ignore[arg-type]
        _ = x + None  # type: ignore[operator]
        _ = x[x]  # type: ignore[index]
        _ = y + y  # type: ignore[operator]
        ca.Shape("float32", (1.5,))  # type: ignore[arg-type]
        ca.Backend()  # type: ignore[abstract]
        ca.jit(dense, donated="x")  # type: ignore[call-overload]
        backend.compile(f)  # type: ignore[call-overload]
        backend.compile(f.build(x), replicas=2, mesh={"data": 2})  # type: ignore[call-overload]
        jax_jit(abs, static_argnums="x")  # type: ignore[arg-type]
        stablehlo.export(f)  # type: ignore[arg-type]


if __name__ == "__main__":
    for part in (
        *(shapes_and_dtypes, operators_and_ops, regions, programs, jitting, buffers_and_donation),
        *(named_axes, devices, profiling, own_backends, own_function, errors, bridges),
    ):
        part()
