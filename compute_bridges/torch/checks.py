"""What PyTorch checks of the data while it runs, such as that an index is in range."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import compute_api as ca
from compute_api.location import caller_location


class OutOfRangeError(ca.ComputeError, IndexError, RuntimeError):
    """An index is out of range. PyTorch raises either built-in error, depending on the op."""


class Failure(NamedTuple):
    """What to raise if a check fails."""

    kind: type[ca.ComputeError]
    message: str
    location: ca.Location
    size: int  # Apart from the message, since it may be that of a named axis.


class Checks:
    """A program cannot raise, so it returns which check failed first, and the call raises.

    `status` is two `int64`s: the number of that check, from 1, and a detail for its message.
    """

    def __init__(self, f: ca.Function) -> None:
        self.status = f.constant([0, 0], "int64")
        self.errors: list[Failure] = []

    def reject(
        self,
        f: ca.Function,
        bad: ca.Value,
        error: type[ca.ComputeError],
        message: str,
        details: ca.Value | None = None,
        size: int = 0,
    ) -> None:
        """The call raises if any of `bad` is true.

        One of those `details` fills `{}` in the message, and `size` fills `{size}`.
        """
        self.errors.append(Failure(error, message, caller_location(), size))
        detail = f.constant(0, "int64")
        if details is not None:
            lowest = ca.lowest("int64")
            detail = f.reduce_max(f.where(bad, f.convert(details, dtype="int64"), lowest))
        failure = f.concatenate(f.constant([len(self.errors)], "int64"), detail[None])
        self.status = f.where(f.reduce_max(bad) & (self.status[0] == 0), failure, self.status)


def raise_if_failed(status: ca.Buffer, errors: Sequence[Failure]) -> None:
    """Raises the error that `status` names, if it names one."""
    number, detail = np.asarray(status).tolist()
    if number:
        kind, message, location, size = errors[number - 1]
        error = kind(message.replace("{}", str(detail)).replace("{size}", str(size)))
        error.location = location
        raise error
