"""Hands text to MLIR's parser, once it is known not to overflow the parser's stack."""

import re

import numpy as np
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

import compute_api as ca

MAX_TEXT_BYTES = 2**31
MAX_BRACKET_DEPTH = 200

_BYTECODE_MAGIC = b"ML\xefR"
_STRINGS_COMMENTS_AND_ARROWS = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"?|//.*|->')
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
        if _bracket_depth(text) > MAX_BRACKET_DEPTH:
            raise ca.ArgumentError(f"{name} nests brackets past the limit of {MAX_BRACKET_DEPTH}")
        try:
            return ir.Module.parse(text)
        except ir.MLIRError as error:
            causes = [
                f"{_place(name, x.location)}: {x.message:.500}" for x in error.error_diagnostics
            ]
            raise ca.ArgumentError("\n".join(causes) or f"{name}: {error}") from None


def _bracket_depth(text: str) -> int:
    """How deep any one kind of bracket goes, outside strings and comments."""
    code = _STRINGS_COMMENTS_AND_ARROWS.sub(b"", text.encode())
    marks, deepest = np.frombuffer(code.translate(None, _NOT_BRACKETS), np.uint8), 0
    for opening, closing in _PAIRS:
        depth = np.cumsum((marks == opening).astype(np.int32) - (marks == closing))
        deepest = max(deepest, int(depth.max(initial=0)))
    return deepest


def _place(name: str, location: ir.Location) -> str:
    location = ir.Location.from_attr(location.attr)  # That of a diagnostic does not know its kind.
    if isinstance(location, ir.FileLineColLoc):
        file = name if location.filename == "-" else location.filename
        return f"{file}:{location.start_line}:{location.start_col}"
    return name
