"""Writes a program and its arguments as a script that a person can paste."""

import base64
import inspect
import itertools
import math
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.program import Var

MAX_LITERAL_ELEMENTS = 32

# Their nodes hold other attributes than their methods take, so a script emits them.
_RECORDED_OTHERWISE = {"avg_pool", "max_pool", "max_pool_gradient", "rng_uniform"}

Named = Sequence[tuple[str, HostArray]]
"""Arrays that a script has at hand, each with the expression that gives it."""


def script(
    config: str,
    program: ca.Program,
    arguments: Sequence[HostArray],
    case: tuple[str, Sequence[HostArray]] = ("", ()),
) -> str:
    """A script that runs `program` on the backend `config`, and raises if a result is wrong.

    `case` is the name and inputs of one of the suite's. Other large arrays are held packed.
    """
    named = [(f"inputs[{i}]", x) for i, x in enumerate(case[1])]
    lines = [program_source(program, named)]
    lines += [f"a{i} = {array_source(x, named)}" for i, x in enumerate(arguments)]
    given = "".join(f", a{i}" for i in range(len(arguments)))
    body = "\n".join([*lines, f"verify({config!r}, program{given})"])
    if "inputs[" in body:
        body = f"inputs = inputs_of({case[0]!r})\n{body}"
    helpers = ", ".join(name for name in ("inputs_of", "unpack", "verify") if f"{name}(" in body)
    imports = ["import numpy as np"] * ("np." in body) + ["import compute_api as ca"]
    return "\n".join([*imports, f"from conformance_tests.reproducing import {helpers}", "", body])


def program_source(program: ca.Program, named: Named = ()) -> str:
    """The lines that build `program`, and leave it in a variable of that name."""
    return "\n".join(_Writer(named).build(program, "f", "program"))


def array_source(x: HostArray, named: Named = ()) -> str:
    """An expression for `x`, to the bit."""
    if x.size > MAX_LITERAL_ELEMENTS:
        for name, other in named:
            if (x.dtype, x.shape, x.tobytes()) == (other.dtype, other.shape, other.tobytes()):
                return name
        packed = base64.b64encode(zlib.compress(x.tobytes())).decode()
        return f"unpack({packed!r}, {x.dtype.name!r}, {x.shape})"
    if x.size == 0:
        return f"np.zeros({x.shape}, {x.dtype.name!r})"
    if x.dtype in dtypes.COMPLEX:
        parts = np.stack([x.real, x.imag], axis=-1)
        return f"{array_source(parts)}.view({x.dtype.name!r})[..., 0]"
    if x.dtype not in dtypes.ANY_FLOAT:
        return f"np.array({x.tolist()}, {x.dtype.name!r})"
    with np.errstate(invalid="ignore"):
        numbers = x.astype(np.float64).tolist()
        plain = np.where(np.isnan(x), np.copysign(np.nan, numbers), numbers).astype(x.dtype)
    if plain.tobytes() == x.tobytes():
        return f"np.array({_numbers(numbers)}, {x.dtype.name!r})"
    bits = x.view(dtypes.unsigned_like(x.dtype))  # A NaN has a payload.
    return f"{array_source(bits)}.view({x.dtype.name!r})"


def _numbers(item: Any) -> str:
    if isinstance(item, list):
        return f"[{', '.join(map(_numbers, item))}]"
    if math.isfinite(item):
        return repr(item)
    return f"{'-' * (math.copysign(1, item) < 0)}np.{abs(item)}"


class _Writer:
    def __init__(self, named: Named) -> None:
        self._named = named
        self._names: dict[object, str] = {}
        self._numbers = itertools.count()

    def build(self, program: ca.Program, f: str, result: str) -> Iterator[str]:
        yield f"{f} = ca.Builder()"
        for var in program.parameters:
            yield f"{self._declare([var])} = {f}.parameter({var.name!r}, {self._of(var.shape)})"
        for node in program.nodes:
            for region in node.regions:
                name = f"region{next(self._numbers)}"
                yield from self.build(region.program, name, name)
                self._names[region] = f"ca.Region({name}, {self._of(region.captures)})"
            yield self._statement(node, f)
        yield f"{result} = {f}.build({', '.join(map(self._of, program.outputs))})"

    def _statement(self, node: ca.Node, f: str) -> str:
        if node.regions or node.op in _RECORDED_OTHERWISE:
            shapes = tuple(var.shape for var in node.results)
            arguments = map(self._of, [node.op, node.operands, dict(node.attributes), shapes])
            return f"[{self._declare(node.results)}] = {f}.emit({', '.join(arguments)})"
        call = f"{f}.{node.op}({', '.join(self._arguments(node))})"
        return f"{self._declare(node.results)} = {call}" if node.results else call

    def _arguments(self, node: ca.Node) -> Iterator[str]:
        """A node's operands and attributes, in the order that its method takes them."""
        operands = list(node.operands)
        _, *parameters = inspect.signature(ca.OPS[node.op].method).parameters.values()
        for p in parameters:
            if p.kind is p.VAR_POSITIONAL:
                yield from map(self._of, operands)
            elif p.name in node.attributes:
                item = node.attributes[p.name]
                if p.kind is not p.KEYWORD_ONLY:
                    yield self._of(item)
                elif type(item) is not type(p.default) or item != p.default:
                    yield f"{p.name}={self._of(item)}"
            elif p.kind is not p.KEYWORD_ONLY and operands:
                yield self._of(operands.pop(0))

    def _declare(self, variables: Sequence[Var]) -> str:
        self._names.update({var: f"v{next(self._numbers)}" for var in variables})
        return ", ".join(map(self._of, variables))

    def _of(self, item: object) -> str:
        if isinstance(item, (Var, ca.Region)):
            return self._names[item]
        if isinstance(item, np.ndarray):
            return array_source(item, self._named)
        if isinstance(item, ca.Shape):
            return f"ca.Shape({item.dtype.name!r}, {item.dims})"
        if isinstance(item, np.dtype):
            return f"ca.as_dtype({item.name!r})"
        if isinstance(item, tuple):
            return f"({', '.join(map(self._of, item))}{',' * (len(item) == 1)})"
        if isinstance(item, dict):
            return f"dict({', '.join(f'{key}={self._of(x)}' for key, x in item.items())})"
        if isinstance(item, float):
            return _numbers(float(item))
        return "print" if callable(item) else repr(item)
