"""Collects the records of `cases` and the cases of `programs`."""

import functools
import importlib
import pkgutil
from typing import Any

from conformance_tests.records import Case, OpRecord
from conformance_tests.usage import Usage


@functools.cache
def families() -> dict[str, list[OpRecord]]:
    """The records of each family of ops."""
    return _lists("conformance_tests.cases", "RECORDS")


@functools.cache
def records() -> dict[str, OpRecord]:
    """The record of each op."""
    return {record.op: record for family in families().values() for record in family}


@functools.cache
def family_of(op: str) -> str:
    """The name of the files that hold `op`."""
    return next(name for name, family in families().items() if op in {r.op for r in family})


@functools.cache
def usages() -> dict[str, Usage]:
    """The usage of each op that has one."""
    return {op: record.usage for op, record in records().items() if record.usage}


def is_elementwise(op: str) -> bool:
    """Whether the usage of `op` says so."""
    return op in usages() and usages()[op].is_elementwise


@functools.cache
def programs() -> dict[str, list[Case]]:
    """The cases of several ops, by topic."""
    return _lists("conformance_tests.programs", "CASES")


def _lists(package: str, name: str) -> dict[str, list[Any]]:
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return {m.name: getattr(importlib.import_module(f"{package}.{m.name}"), name) for m in modules}
