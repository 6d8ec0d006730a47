"""The runtime contract: what every backend owes its caller, beyond the results of its ops.

A check needs only core ops, `float32` and `int32`. It raises `WrongResultError` for a broken rule,
and `NotSupportedError` if the backend cannot take it.
"""

import functools
from collections.abc import Callable

import compute_api as ca
from conformance_tests.contract import (
    aliasing,
    arguments,
    calls,
    devices,
    dlpack,
    donation,
    named_axes,
    threads,
    transfers,
)
from conformance_tests.running import WrongResultError

Check = Callable[[ca.Backend], None]


def _stating_its_rule(check: Check) -> Check:
    @functools.wraps(check)
    def run(backend: ca.Backend) -> None:
        heading = f"{backend} breaks a rule: {check.__doc__}"
        try:
            check(backend)
        except ca.NotSupportedError:
            raise
        except WrongResultError as error:
            raise WrongResultError(f"{heading}\n{error}") from error.__cause__
        except Exception as error:
            cause = f"a valid use raised {type(error).__name__}: {error}"
            raise WrongResultError(f"{heading}\n{cause}") from error

    return run


CHECKS: list[Check] = [
    _stating_its_rule(check)
    for topic in (
        transfers,
        calls,
        arguments,
        aliasing,
        donation,
        dlpack,
        threads,
        devices,
        named_axes,
    )
    for check in topic.CHECKS
]
"""Each takes the backend to check. Its docstring is its rule."""
