"""The options of `pytest --pyargs conformance_tests`."""

import pytest

from conformance_tests import catalogue
from conformance_tests.selection import trials


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("conformance")
    group.addoption(
        "--backend",
        action="append",
        metavar="CONFIG",
        help="a backend to test; may be repeated (default: reference and xla)",
    )
    group.addoption(
        "--only", default="", metavar="NAMES", help="ops, families or topics, joined by commas"
    )
    group.addoption(
        "--quick", action="store_true", help="sample the cases of the less usual dtypes"
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "trial" not in metafunc.fixturenames:
        return
    option = metafunc.config.option
    only = {name.strip().lower() for name in option.only.split(",")} - {""}
    if unknown := only - {*catalogue.families(), *catalogue.records(), *catalogue.programs()}:
        raise pytest.UsageError(f"--only names no op, family or topic: {', '.join(unknown)}")
    metafunc.parametrize("config", option.backend or ["reference", "xla"])
    metafunc.parametrize("trial", list(trials(only, quick=option.quick)), ids=lambda t: t.name)
