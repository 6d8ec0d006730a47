"""A reference backend whose every op strays to the edge of its bound."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes, host
from compute_api.dtypes import HostArray
from compute_api.program import Attributes, Var
from conformance_tests import catalogue
from conformance_tests.bounds import Step, ulp
from reference_backend import ReferenceBackend
from reference_backend.precision import narrow, wide

_ROUNDED_ONCE = {"add", "div", "mul", "sub"}
# Each begins by adding to an operand, so a product before it may be fused.
_ADDING = {"add", "batch_norm_gradient", "batch_norm_inference", "batch_norm_training"}
_ADDING |= {"layer_norm", "lerp", "sub"}


@dataclasses.dataclass
class Memo:
    """The exact results of an op and their bound, for the attributes and operands in `key`."""

    key: object = None
    results: Sequence[HostArray] = ()
    errors: Any = None


class StrayingBackend(ReferenceBackend):
    """Moves each result of `program` up (`direction` 1), down (-1), at random (None) or not (0).

    If the backend that it stands for `flushes` subnormals, `flush` says where this run does so:
    in "operands", "results", both or neither. Runs that share their `memos` do not work out an op
    again whose operands are as they were the last time.
    """

    def __init__(
        self,
        program: ca.Program,
        direction: int | None,
        *,
        seed: int = 0,
        flushes: bool = False,
        flush: Sequence[str] = (),
        memos: dict[str, Memo] | None = None,
    ) -> None:
        super().__init__()
        self.strayed: set[int] = set()
        """The identities of the nodes that had any room."""
        self.met_subnormals = False
        self._direction = direction
        self._rng = np.random.default_rng(seed)
        self._flushes, self._flush = flushes, flush
        self._memos = memos
        self._fused: set[int] = set()
        self._unsure: set[Var] = set()
        self.executable = self.compile(program)

    def load(self, program: ca.Program, donated: Sequence[int]) -> ca.Executable:
        self._fused = set(_products_in_sums(program))
        return super().load(program, donated)

    def run_kernel(
        self,
        node: ca.Node,
        kernel: Callable[..., Any],
        operands: Sequence[HostArray],
        attributes: Attributes,
    ) -> Sequence[HostArray]:
        if node.op == "outfeed":
            return ()  # Effects belong to the backend under test.
        bound = catalogue.records()[node.op].bound
        assert bound is not None, f"{node.op} has no bound"
        if is_downstream := not self._unsure.isdisjoint(node.inputs):
            self._unsure.update(node.results)
        if bound.keeps_bits:
            return super().run_kernel(node, kernel, operands, attributes)
        operands = self._flushed(operands, "operands")
        exact = self._worked_out(node, kernel, operands, attributes)
        results = exact.results
        # Between the edges of an earlier bound lie operands that this op rounds the other way.
        may_flip = is_downstream and node.op in _ROUNDED_ONCE and results[0].dtype in dtypes.INEXACT
        rounds_freely = may_flip or id(node) in self._fused
        if self._direction != 0 and (bound.error or rounds_freely):
            if exact.errors is None:
                step = Step(kernel, tuple(operands), attributes, tuple(results))
                exact.errors = bound.error(step) if bound.error else 0
            errors = exact.errors
            if rounds_freely:
                errors = errors + ulp(results[0])
            if id(node) in self._fused:  # A product that is never rounded cannot overflow.
                finite = np.isfinite(operands[0]) & np.isfinite(operands[1])
                errors = np.where(finite & np.isinf(results[0]), np.inf, errors)
            errors = errors if isinstance(errors, tuple) else (errors,) * len(results)
            results = [self._moved(node, *pair) for pair in zip(results, errors, strict=True)]
        return self._flushed(results, "results")

    def _worked_out(
        self,
        node: ca.Node,
        kernel: Callable[..., Any],
        operands: Sequence[HostArray],
        attributes: Attributes,
    ) -> Memo:
        # The ops of a region stray too, so what holds one differs from run to run.
        if self._memos is None or node.regions:
            return Memo(results=super().run_kernel(node, kernel, operands, attributes))
        memo = self._memos.setdefault(node.op, Memo())
        key = repr(attributes), [(x.dtype, x.shape, x.tobytes()) for x in operands]
        if memo.key != key:
            results = super().run_kernel(node, kernel, operands, attributes)
            memo.key, memo.results, memo.errors = key, list(map(host.read_only, results)), None
        return memo

    def _flushed(self, arrays: Sequence[HostArray], place: str) -> Sequence[HostArray]:
        if not self._flushes:
            return arrays
        flushed = [flush_subnormals(x) for x in arrays]
        self.met_subnormals |= any(x is not y for x, y in zip(arrays, flushed, strict=True))
        return flushed if place in self._flush else arrays

    def _moved(self, node: ca.Node, x: HostArray, error: Any) -> HostArray:
        if not np.any(error):
            return x
        self.strayed.add(id(node))
        self._unsure.update(node.results)
        error = np.broadcast_to(error, x.shape)
        if x.dtype in dtypes.COMPLEX:
            return from_parts(self._moved(node, parts(x), error[..., None]), x.dtype)
        signs = self._direction or self._rng.integers(0, 2, x.shape, np.int8) * 2 - 1
        if x.dtype not in dtypes.ANY_FLOAT:
            ends = np.array([dtypes.lowest(x.dtype), dtypes.highest(x.dtype)], x.dtype)
            return np.where(error == np.inf, ends[(signs + 1) // 2], x)
        if self._flushes and x.dtype in dtypes.FLOAT:  # What underflows inside the op is lost.
            tiny = ml_dtypes.finfo(dtypes.accumulator(x.dtype)).smallest_normal
            error = np.where(error > 0, error + float(tiny), error)
        exact = wide(x)
        moved = narrow(exact + signs * error, x.dtype)
        too_far = (np.abs(wide(moved) - exact) > error) & np.isfinite(moved)
        moved = np.where(too_far, np.nextafter(moved, x), moved)
        moved = np.where(np.isfinite(exact) & (error > 0), moved, x)
        end = dtypes.highest(x.dtype)
        if self._direction is None:  # An overflow may also be fused away, or meet its opposite.
            end = self._rng.choice([end, float(ml_dtypes.finfo(x.dtype).max), np.nan])
        return np.where(error == np.inf, narrow(signs * end, x.dtype), moved)


def parts(x: HostArray) -> HostArray:
    """Complex numbers as floats, with one more axis for the real and imaginary part."""
    return np.stack([x.real, x.imag], axis=-1)


def from_parts(x: HostArray, dtype: ca.DType) -> HostArray:
    """The inverse of `parts`."""
    return np.ascontiguousarray(x).view(dtype)[..., 0]


def flush_subnormals(x: HostArray) -> HostArray:
    """`x` with zero for each subnormal, or `x` itself if it has none."""
    if x.dtype in dtypes.COMPLEX:
        flushed = flush_subnormals(split := parts(x))
        return x if flushed is split else from_parts(flushed, x.dtype)
    if x.dtype not in dtypes.FLOAT:
        return x
    subnormal = (np.abs(x) < ml_dtypes.finfo(x.dtype).smallest_normal) & (x != 0)
    return np.where(subnormal, x * np.zeros((), x.dtype), x) if subnormal.any() else x


def _products_in_sums(program: ca.Program) -> Iterator[int]:
    """The identities of the multiplications that a backend may fuse with an addition."""
    added: set[object] = set()
    for node in reversed(program.nodes):
        for region in node.regions:
            yield from _products_in_sums(region.program)
        is_added = not added.isdisjoint(node.results)
        if node.op == "mul" and is_added and node.results[0].shape.dtype in dtypes.INEXACT:
            yield id(node)
        bound = catalogue.records()[node.op].bound
        passes_on = node.op == "neg" or (bound is not None and bound.keeps_bits)
        if node.op in _ADDING or (is_added and passes_on):
            added.update(node.operands)
