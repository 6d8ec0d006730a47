"""The cost of one call, and of building one op."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

import compute_api as ca
from benchmarks.harness import Row
from xla_backend import XlaBackend

CALLS = 200
ROUNDS = 100


def repeated(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    def run() -> Any:
        for _ in range(CALLS):
            result = function(*arguments)
        return np.asarray(result).reshape(-1)

    return run


def elementwise(f: Any, x: Any, w: Any) -> Any:
    """Five ops a round, all on values."""
    for _ in range(ROUNDS):
        x = f.tanh(x * w + x) - f.exp(w)
    return x


def layers(f: Any, x: Any, w: Any) -> Any:
    """Five ops a round, which add eleven nodes: numbers and rows are broadcast."""
    for _ in range(ROUNDS):
        x = f.maximum((x @ w) * 0.5 + w[0], 0)
    return x


def rows(backend: XlaBackend) -> Iterator[Row]:
    x = np.arange(16, dtype=np.float32)
    jitted = ca.jit(lambda f, x, y: x + y, backend=backend)
    executable, plain = backend.compile(jitted.program(x, x)), jax.jit(lambda x, y: x + y)
    named = backend.compile(jitted.program(*[ca.Shape("float32", ("n",))] * 2))
    kinds = {
        "device buffers": (backend.buffer(x), jax.device_put(x, backend.jax_device)),
        "host arrays": (x, x),
    }
    for kind, (ours, theirs) in kinds.items():
        contenders = {
            "jax.jit": repeated(plain, theirs, theirs),
            "Executable": repeated(executable, ours, ours),
            "ca.jit": repeated(jitted, ours, ours),
            "Named axes": repeated(named, ours, ours),
        }
        yield Row(f"One call, on two {kind}", contenders, per_call=CALLS)

    for code in (elementwise, layers):

        def build(code: Callable[..., ca.Value] = code) -> Any:
            f = ca.Builder()
            x, w = (f.parameter(name, ca.Shape("float32", (4, 4))) for name in "xw")
            return f.build(code(f, x, w)).outputs[0].shape.dims

        def trace(code: Callable[..., Any] = code) -> Any:
            x = jax.ShapeDtypeStruct((4, 4), np.float32)
            return jax.make_jaxpr(lambda x, w: code(jax.numpy, x, w))(x, x).out_avals[0].shape

        contenders = {"Builder": build, "jax.make_jaxpr": trace}
        yield Row(f"Building one op: {code.__name__}", contenders, per_call=5 * ROUNDS)
