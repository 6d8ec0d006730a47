"""Moves floats as integers in a program that XLA partitions, so that every bit arrives.

Between devices XLA moves a float by adding zeros to it, or in a wider float. Either can turn -0
into +0, flush a subnormal, or change the bits of a NaN.
"""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any

import jax
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

import compute_api as ca
from compute_api import dtypes
from compute_api.kernels import KernelTable
from compute_api.program import Var
from xla_backend.calling import Run
from xla_backend.guards.movement import WIDENED_BY_XLA, disguised, from_bits, to_bits

_SENT_WIDER = dtypes.FLOAT8 | {dtypes.bfloat16}
_MAY_ADD_ZEROS = ("concatenate", "dynamic_slice", "gather", "pad", "reshape", "reverse", "slice")
_ONLY_SEND = ("broadcast_in_dim", "dynamic_update_slice", "transpose", "where")


class Mover:
    """The guards for one program.

    XLA may send the operand of any op, even of a bitcast. So an array that it would send wider
    stays an integer, from its parameter through each move to its result.
    """

    def __init__(self) -> None:
        self._integers: dict[int, tuple[Array, Array]] = {}  # Holding a float keeps its id.

    @property
    def guards(self) -> KernelTable:
        every = functools.partial(self._move, dtypes.ANY_FLOAT | dtypes.COMPLEX)
        return {
            **dict.fromkeys(_MAY_ADD_ZEROS, every),
            **dict.fromkeys(_ONLY_SEND, functools.partial(self._move, _SENT_WIDER)),
            **dict.fromkeys(["cond", "switch", "while_loop"], self._control),
            "scatter": self._scatter,
        }

    def around(
        self,
        program: ca.Program,
        mesh: Mesh,
        parameters: Sequence[NamedSharding],
        results: Sequence[NamedSharding | None],
        function: Run,
    ) -> Run:
        """The `function` of `program`, with its parameters and results cast where they lie."""
        guards = self.guards
        moved = {var for node in program.nodes if node.op in guards for var in node.results}

        def placed(x: Array, sharding: NamedSharding | None) -> Array:
            if sharding is None:
                return x
            return self._move(_SENT_WIDER, lambda y: lax.with_sharding_constraint(y, sharding), x)

        @functools.wraps(function)
        def wrapped(*arguments: Array) -> tuple[Array, ...]:
            for x, sharding in zip(arguments, parameters, strict=False):
                if x.dtype in _SENT_WIDER:
                    bits = lax.with_sharding_constraint(self._as_integers(x), sharding)
                    self._integers[id(x)] = x, bits
            outputs = zip(function(*arguments), results, program.outputs, strict=True)
            final = tuple(
                placed(x, sharding or (_even(x, mesh) if var in moved else None))
                if x.dtype in _SENT_WIDER
                else x
                for x, sharding, var in outputs
            )
            self._integers.clear()
            return final

        return wrapped

    def _scatter(self, plain: Callable[..., Array], *operands: Array, **attributes: Any) -> Array:
        kinds = _SENT_WIDER if attributes["mode"] == "set" else ()
        return self._move(kinds, plain, *operands, **attributes)

    def _control(self, plain: Run, *operands: Array, **regions: Any) -> Sequence[Array]:
        def on_integers(region: ca.BoundRegion) -> Run:
            return lambda *arguments: self._packed(
                region(*self._unpacked(arguments, region.program.parameters))
            )

        last = jax.tree.leaves(regions.get("body", regions))[-1]
        results = plain(*self._packed(operands), **jax.tree.map(on_integers, regions))
        return self._unpacked(results, last.program.outputs)

    def _packed(self, arrays: Sequence[Array]) -> tuple[Array, ...]:
        return tuple(self._as_integers(x) if x.dtype in _SENT_WIDER else x for x in arrays)

    def _unpacked(self, arrays: Sequence[Array], like: Sequence[Var]) -> tuple[Array, ...]:
        return tuple(
            self._as_floats(x, var.shape.dtype) if var.shape.dtype in _SENT_WIDER else x
            for x, var in zip(arrays, like, strict=False)
        )

    def _move(
        self,
        kinds: Collection[ca.DType],
        plain: Callable[..., Array],
        *operands: Array,
        **attributes: Any,
    ) -> Array:
        """For an op whose one result is made of elements of its operands of those `kinds`."""
        dtype = next((x.dtype for x in operands if x.dtype in kinds), None)
        if dtype is None:
            return plain(*operands, **attributes)

        def moved(part: Callable[[Array], Array]) -> Array:
            given = [self._as_integers(part(x)) if x.dtype == dtype else x for x in operands]
            return self._as_floats(plain(*given, **attributes), dtypes.real_part(dtype))

        if dtype in dtypes.COMPLEX:
            return lax.complex(moved(lax.real), moved(lax.imag))
        return moved(lambda x: x)

    def _as_floats(self, bits: Array, dtype: ca.DType) -> Array:
        if dtype == dtypes.bfloat16 and dtype in WIDENED_BY_XLA:
            result = from_bits(disguised(bits), dtype)
        else:
            result = lax.bitcast_convert_type(bits, dtype)
        self._integers[id(result)] = result, bits
        return result

    def _as_integers(self, x: Array) -> Array:
        if id(x) in self._integers:
            return self._integers[id(x)][1]
        return lax.bitcast_convert_type(to_bits(x), dtypes.unsigned_like(x.dtype))


def _even(x: Array, mesh: Mesh) -> NamedSharding | None:
    """A result cannot stay split unevenly. This leaves whole each axis that might be, if any."""
    axes = [None if size % mesh.size else PartitionSpec.UNCONSTRAINED for size in x.shape]
    return NamedSharding(mesh, PartitionSpec(*axes)) if None in axes else None
