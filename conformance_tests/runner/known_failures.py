"""The file of known failures: a pattern on each line, with `#` for comments."""

import fnmatch
from collections.abc import Iterable
from pathlib import Path

import compute_api as ca
from conformance_tests.runner import vectors
from conformance_tests.selection import Depth, subjects, trials_of


def read_entries(path: str) -> tuple[str, ...]:
    """The patterns in the file, which is UTF-8."""
    try:
        lines = Path(path).read_text("utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise ca.ConfigError(f"cannot read the known failures in {path}: {error}") from None
    return tuple(dict.fromkeys(filter(None, (line.partition("#")[0].strip() for line in lines))))


def matches(entry: str, name: str) -> bool:
    """Whether `entry` is the test's name, or its start up to a hyphen. It may hold wildcards."""
    entry, name = entry.lower(), name.lower()
    return fnmatch.fnmatchcase(name, entry) or fnmatch.fnmatchcase(name, f"{entry}-*")


def entry_for(name: str, entries: Iterable[str]) -> str:
    """The first entry that matches the test `name`, or an empty string."""
    return next((entry for entry in entries if matches(entry, name)), "")


def matches_any_case(entry: str, folder: str | None) -> bool:
    """Whether `entry` matches a case of the whole suite or of `folder`, selected or not."""
    if folder is not None:
        return any(matches(entry, x.name) for x in vectors.listed(folder))
    start = entry.partition("-")[0].lower()
    likely = [x for x in subjects() if fnmatch.fnmatchcase(x, start) or "*" in start]
    return any(matches(entry, name) for x in likely for name in trials_of(x, Depth.FULL))
