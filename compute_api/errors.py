"""The exceptions of this library. All derive from `ComputeError`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from compute_api.location import Location


class ComputeError(Exception):
    """Base of every error raised here.

    The code that finds a fault states only the cause. The op, its operands and the user's source
    line are filled in on the way out.
    """

    op: str | None = None
    operands: Sequence[tuple[str, object]] = ()
    location: Location | None = None
    settled = False  # True once an enclosing op must leave the blame where it is.

    def __str__(self) -> str:
        cause = super().__str__()
        lines = [f"{self.op}: {cause}" if self.op else cause]
        width = max((len(name) for name, _ in self.operands), default=0)
        lines += [f"  {name:<{width}} {shape}" for name, shape in self.operands]
        if self.location:
            lines.append(f"  at {self.location}")
        return "\n".join(lines)


class ShapeError(ComputeError, ValueError):
    """A size, rank or axis does not fit."""


class DTypeError(ComputeError, TypeError):
    """A dtype is unknown or not allowed, or a number does not fit its dtype."""


class ArgumentError(ComputeError, TypeError, ValueError):
    """An argument is missing, surplus, of the wrong kind or out of range."""


class ScopeError(ComputeError):
    """A value, function or buffer is used where, or when, it does not belong."""


class ConfigError(ComputeError, ValueError):
    """A backend, device or option is unknown, or cannot be loaded."""


class NotSupportedError(ComputeError):
    """The backend cannot run an op or store a dtype."""


class ExecutionError(ComputeError, RuntimeError):
    """A backend failed while it compiled or ran a valid program."""


class WrongArrayError(ExecutionError):
    """A backend gave something other than an array of the dtype and sizes that were due."""


class MismatchError(ComputeError):
    """Under `crosscheck`, a backend's result lies out of bounds of the reference's."""

    inputs: Sequence[object] = ()
    actual: object = None
    expected: object = None
