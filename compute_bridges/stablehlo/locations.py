"""Finds the source line in an MLIR location."""

import re

from jax.extend.mlir import ir

import compute_api as ca

_MOST_STEPS = 1000
_ESCAPE = re.compile(rb"\\(\\|[0-9A-F]{2})")


def file_name(location: ir.FileLineColLoc, text_name: str) -> str:
    """It is read from the printed form: `filename` aborts the process on one that is not UTF-8."""
    escaped = str(location).split('"')[1].encode()
    name = _ESCAPE.sub(lambda x: x[1] if x[1] == b"\\" else bytes([int(x[1], 16)]), escaped)
    return text_name if name == b"-" else name.decode(errors="replace")


def source_line(location: ir.Location, text_name: str) -> ca.Location | None:
    """The innermost frame. For an op that names none, the parser gives its place in the text."""
    pending: list[object] = [location]
    for _ in range(_MOST_STEPS):
        if not pending:
            break
        part = pending.pop()
        if isinstance(part, ir.FileLineColLoc):
            return ca.Location(file_name(part, text_name), part.start_line)
        if isinstance(part, ir.NameLoc):
            pending.append(part.child_loc)
        elif isinstance(part, ir.CallSiteLoc):
            pending += [part.caller, part.callee]
        elif isinstance(part, ir.FusedLoc):
            pending += reversed(part.locations)
    return None
