"""Runs every case on every backend under test."""

import pytest

import compute_api as ca
from conformance_tests.running import WrongResultError, run_case
from conformance_tests.selection import Trial


def test_case(config: str, trial: Trial) -> None:
    try:
        run_case(ca.get_backend(config), trial.case, trial.modes, trial.op)
    except (WrongResultError, ca.NotSupportedError) as error:  # Unsupported is never a pass.
        raise pytest.fail.Exception(str(error), pytrace=False) from None
