"""The XLA backend without its guards: to time them, and to see the suite find what they hide."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import Primitive
from jax.extend.core.primitives import lt_to_p
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

import compute_api as ca
from compute_api.dtypes import DTypeLike, HostArray
from compute_api.ops.convolution import conv_axes
from compute_api.rewriting import Call, Rewriter, rewrite
from xla_backend import XlaBackend


class Unguarded(XlaBackend):
    """The plain lowerings, without the guards."""

    def __init__(self, device: str = "cpu") -> None:
        super().__init__(device, tune=False)
        self.kernels = self.unguarded_kernels()

    def guarded(self, program: ca.Program) -> tuple[ca.Program, dict[str, str | bool]]:
        return program, {}


class PlainXla(Unguarded):
    """It also asks XLA for what the real backend never does.

    That is its Philox, batch norm, total order and negative padding, and to copy host memory.
    """

    def guarded(self, program: ca.Program) -> tuple[ca.Program, dict[str, str | bool]]:
        return rewrite(program, _undo_expansions), {}

    def unguarded_kernels(self) -> dict[str, Callable[..., Any]]:
        return super().unguarded_kernels() | {
            "less": lambda x, y, total=False: lt_to_p.bind(x, y) if total else lax.lt(x, y),
            "rng_bit_generator": ca.Kernel(_philox, dtypes=frozenset({ca.dtypes.uint32})),
            "batch_norm_training": ca.Kernel(
                _batch_norm.bind, dtypes=frozenset({ca.dtypes.float32})
            ),
        }

    def buffer(self, data: Any, dtype: DTypeLike | None = None) -> ca.Buffer:
        checked = super().buffer(data, dtype)
        if isinstance(data, np.ndarray) and data.dtype == checked.dtype:
            return ca.Buffer(self, self.to_device(data), checked.shape)
        return checked

    def lend(self, array: HostArray) -> HostArray | jax.Array:
        return self.to_device(array)


def _undo_expansions(f: Rewriter, call: Call) -> Sequence[ca.Value]:
    """The builder writes a total order as integer keys, and negative padding as a slice."""

    def made_by(op: str, x: ca.Value) -> Call | None:
        return producer if (producer := f.producer(x)) and producer.op == op else None

    if call.op == "less":
        keys = [made_by("where", x) for x in call.operands]
        casts = [cast for key in keys if key and (cast := made_by("bitcast", key.operands[2]))]
        if len(casts) == 2:
            floats = [cast.operands[0] for cast in casts]
            call = call._replace(operands=floats, attributes={"total": True})
    elif (
        call.op == "conv_general"
        and (pad := made_by("pad", call.operands[0]))
        and (cut := made_by("slice", pad.operands[0]))
    ):
        x, (starts, stops, _) = cut.operands[0], cut.attributes.values()
        ends = zip(pad.attributes["padding"], starts, stops, x.dims, strict=True)
        padding = [(low - start, high + stop - size) for (low, high, _), start, stop, size in ends]
        spatial = conv_axes(call.attributes["layout"], x.rank)[0][2:]
        attributes = {**call.attributes, "padding": tuple(padding[axis] for axis in spatial)}
        call = call._replace(operands=[x, call.operands[1]], attributes=attributes)
    return f.keep(call)


def _philox(state: Array, *, shape: ca.Shape) -> tuple[Array, Array]:
    # XLA's state has no room for the top half of the counter.
    philox = lax.RandomAlgorithm.RNG_PHILOX
    following, bits = lax.rng_bit_generator(state[:4], shape.dims, shape.dtype, philox)
    return jnp.concatenate([following, state[4:]]), bits


_batch_norm = Primitive("batch_norm_training")
_batch_norm.multiple_results = True
_batch_norm.def_abstract_eval(lambda x, scale, offset, **_: (x, scale, scale))
mlir.register_lowering(
    _batch_norm,
    lambda context, x, scale, offset, epsilon, feature_axis: stablehlo.batch_norm_training(
        x, scale, offset, epsilon, feature_axis
    ),
)
