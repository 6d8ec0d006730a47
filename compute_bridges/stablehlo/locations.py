"""Finds the source line in an MLIR location."""

from jax.extend.mlir import ir

import compute_api as ca

_MOST_STEPS = 1000


def source_line(location: ir.Location, text_name: str) -> ca.Location | None:
    """The innermost frame. For an op that names none, the parser gives its place in the text."""
    pending: list[object] = [location]
    for _ in range(_MOST_STEPS):
        if not pending:
            break
        part = pending.pop()
        if isinstance(part, ir.FileLineColLoc):
            return ca.Location(
                text_name if part.filename == "-" else part.filename, part.start_line
            )
        if isinstance(part, ir.NameLoc):
            pending.append(part.child_loc)
        elif isinstance(part, ir.CallSiteLoc):
            pending += [part.caller, part.callee]
        elif isinstance(part, ir.FusedLoc):
            pending += reversed(part.locations)
    return None
