"""What became of one test. It is plain data, and crosses between processes."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

MAX_TEXT = 20_000
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Status:
    """Unsupported is never a pass."""

    PASSED: Final = "passed"
    FAILED: Final = "failed"
    UNSUPPORTED: Final = "unsupported"


class Fault:
    """The ways to fail."""

    WRONG_VALUE: Final = "wrong value"
    WRONG_TYPE: Final = "wrong type or dtype"
    ERROR: Final = "error"
    FALSE_CLAIM: Final = "false capability"
    CRASH: Final = "crash"
    HANG: Final = "hang"


@dataclass(frozen=True)
class Outcome:
    """One test's result."""

    name: str
    subject: str
    group: str
    dtype: str | None
    """Set if the subject is an op."""
    status: str = Status.PASSED
    fault: str = ""
    message: str = ""
    script: str = ""
    kernels: Sequence[str] = ()
    """The ops that reached the backend, if the test failed."""
    required: bool = False
    """Whether it is a gap that the run was asked not to allow."""
    known_failure: str = ""
    """The entry of the list of known failures that excuses it."""
    ulps: Sequence[Sequence[float]] = ()
    """For an elementwise op, pairs: the binary exponent of an input, and the worst error there."""
    seconds: float = 0

    @property
    def is_bad(self) -> bool:
        """Whether it failed, or is a gap that is not allowed."""
        return self.status == Status.FAILED or self.required

    @property
    def fails_the_run(self) -> bool:
        """Whether it is bad, and was not expected to be."""
        return self.is_bad and not self.known_failure

    @property
    def report(self) -> str:
        """The message, with the script."""
        return f"{self.message}\n\nTo reproduce:\n\n{self.script}" if self.script else self.message

    def ending(self, status: str, message: str, fault: str = "") -> "Outcome":
        """This outcome, with a `message` that is safe to print wherever it came from."""
        return dataclasses.replace(self, status=status, message=printable(message), fault=fault)


def printable(text: str) -> str:
    """`text`, with escapes for what a terminal would obey or XML cannot hold."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text[:MAX_TEXT])
