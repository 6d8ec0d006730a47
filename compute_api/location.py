"""Finds the line of user code that added an op."""

import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from typing import NamedTuple

from compute_api.errors import ArgumentError

_PACKAGE = os.path.dirname(__file__) + os.sep


class Location(NamedTuple):
    """A place in a source file."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


# The ops of one line share an object, so a long program has fewer for the collector to visit.
_shared_location = functools.lru_cache(maxsize=4096)(Location)

pinned_location: ContextVar[Location | None] = ContextVar("pinned_location", default=None)


def caller_location() -> Location:
    """The pinned location, or else the nearest caller outside this package."""
    if pinned := pinned_location.get():
        return pinned
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return _shared_location(frame.f_code.co_filename, frame.f_lineno)


@contextmanager
def source_location(file: str | os.PathLike[str], line: int) -> Iterator[None]:
    """Credits the ops added in this block to `file:line`, such as a line of a framework's user."""
    if not (isinstance(file, str | os.PathLike) and isinstance(line, int | Integral)):
        raise ArgumentError(f"source_location got {file!r}, {line!r}; expected a path and a line")
    token = pinned_location.set(Location(os.fspath(file), int(line)))
    try:
        yield
    finally:
        pinned_location.reset(token)
