"""Hands text to MLIR's parser, once it is known not to overflow the parser's stack."""

import re

import numpy as np
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

import compute_api as ca
from compute_bridges.gaps import Gaps
from compute_bridges.stablehlo.locations import file_name

MAX_TEXT_BYTES = 2**31
MAX_BRACKET_DEPTH = 200
MAX_ALIAS_DEPTH = 10_000  # A location holds a whole Python stack.
MAX_ALIAS_PARTS = 1_000_000

_BYTECODE_MAGIC = b"ML\xefR"
_STRINGS_COMMENTS_AND_ARROWS = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"?|//.*|->')
_ALIAS = re.compile(rb"[#!][\w$.-]++")
_DEFINITION = re.compile(rb"([#!][\w$.-]++)\s*+=")
_AFFINE = re.compile(rb"affine_(?:map|set)\s*+<")
_PAIRS = (b"()", b"[]", b"{}", b"<>")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"".join(_PAIRS)))


def parse(source: str | bytes, name: str) -> ir.Module:
    """The verified module in `source`: text, or a portable artifact. `name` is for its errors."""
    if not isinstance(source, (str, bytes)):
        raise ca.ArgumentError(f"expected StableHLO as str or bytes, got {source!r:.60}")
    if len(source) > MAX_TEXT_BYTES:
        raise ca.ArgumentError(f"{name} has {len(source)} bytes; the limit is {MAX_TEXT_BYTES}")
    with mlir.make_ir_context() as context:
        if isinstance(source, bytes) and source.startswith(_BYTECODE_MAGIC):
            try:
                return stablehlo.deserialize_portable_artifact(context, source)
            except (ValueError, ir.MLIRError):
                raise ca.ArgumentError(
                    f"{name} is not a whole, readable portable artifact"
                ) from None
        try:
            text = (source if isinstance(source, bytes) else source.encode()).decode("utf-8-sig")
        except UnicodeError as error:
            raise ca.ArgumentError(f"{name} is not UTF-8 text: {error}") from None
        _check_nesting(_STRINGS_COMMENTS_AND_ARROWS.sub(b"", text.encode()), name)
        context.allow_unregistered_dialects = True  # So that their ops are named with other gaps.
        try:
            return ir.Module.parse(text)
        except ir.MLIRError as error:
            _refuse_quantised_types(text, name)
            causes = [
                f"{_place(name, x.location)}: {x.message:.500}" for x in error.error_diagnostics
            ]
            raise ca.ArgumentError("\n".join(causes) or f"{name}: {error}") from None


def _check_nesting(code: bytes, name: str) -> None:
    """`code` is the text without its strings and comments."""
    if _bracket_depth(code) > MAX_BRACKET_DEPTH:
        raise ca.ArgumentError(f"{name} nests brackets past the limit of {MAX_BRACKET_DEPTH}")
    if _AFFINE.search(code):  # These nest without brackets.
        raise ca.ArgumentError(f"{name} has an affine expression; expected only StableHLO and CHLO")
    # MLIR writes each alias out in full when it prints a type in an error.
    depths: dict[bytes, int] = {}
    sizes: dict[bytes, int] = {}
    _, *pieces = _DEFINITION.split(code)
    for alias, rest in zip(pieces[::2], pieces[1::2], strict=True):
        body = rest.partition(b"%")[0]  # By then the ops have begun.
        used = _ALIAS.findall(body)
        own = min(len(body.translate(None, _NOT_BRACKETS)) // 2, len(_PAIRS) * MAX_BRACKET_DEPTH)
        depths[alias] = own + max((depths.get(x, 0) for x in used), default=0)
        sizes[alias] = 1 + sum(sizes.get(x, 0) for x in used)
        if depths[alias] > MAX_ALIAS_DEPTH or sizes[alias] > MAX_ALIAS_PARTS:
            raise ca.ArgumentError(
                f"{name} nests aliases past the limit of {MAX_ALIAS_DEPTH} deep or "
                f"{MAX_ALIAS_PARTS} parts, in {alias.decode():.60}"
            )


def _refuse_quantised_types(text: str, name: str) -> None:
    """The bindings lack that dialect, so they take valid ops on its types for malformed ones."""
    gaps = Gaps(name)
    for number, line in enumerate(text.split("\n") if "!quant." in text else (), 1):
        if b"!quant." in _STRINGS_COMMENTS_AND_ARROWS.sub(b"", line.encode()):
            op = re.search(r"\b(?:stablehlo|chlo|func)\.\w+", line)
            with ca.source_location(name, number):
                gaps.add(f"{op[0]} on a quantised type" if op else "a quantised type")
    gaps.check()


def _bracket_depth(code: bytes) -> int:
    """How deep any one kind of bracket goes."""
    marks, deepest = np.frombuffer(code.translate(None, _NOT_BRACKETS), np.uint8), 0
    for opening, closing in _PAIRS:
        depth = np.cumsum((marks == opening).astype(np.int32) - (marks == closing))
        deepest = max(deepest, int(depth.max(initial=0)))
    return deepest


def _place(name: str, location: ir.Location) -> str:
    location = ir.Location.from_attr(location.attr)  # That of a diagnostic does not know its kind.
    if isinstance(location, ir.FileLineColLoc):
        return f"{file_name(location, name)}:{location.start_line}:{location.start_col}"
    return name
