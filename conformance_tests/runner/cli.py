"""Tests a backend against the rules of every op.

Exit status: 0 conformant; 1 a wrong result, crash, hang or required gap; 2 bad usage, or a backend
that cannot load.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

import compute_api as ca
from compute_api.selection import DEFAULT_CONFIG, ENVIRONMENT_VARIABLE
from conformance_tests.runner import files, session, terminal
from conformance_tests.runner.outcomes import printable
from conformance_tests.runner.settings import REQUIREMENTS, Settings
from conformance_tests.selection import Depth

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """The command `compute-conformance`."""
    parser = _parser()
    options = parser.parse_args(arguments)
    sys.path.append(os.getcwd())  # For a backend that is a file here, and not yet a package.
    # The workers fill the cores, and the reference's BLAS threads would spin against each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        settings = Settings.checked(
            options.backend,
            options.require,
            options.xfail,
            options.timeout,
            options.jobs,
            options.depth,
        )
        return _run_cases(settings, options)
    except (ca.ConfigError, OSError) as error:
        print(f"{parser.prog}: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted", file=sys.stderr)
        return _INTERRUPTED


def _run_cases(settings: Settings, options: argparse.Namespace) -> int:
    for path in filter(None, (options.json, options.junit, options.html)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            b""
        )  # A bad path should not wait for the run, nor an old report outlast it.
    with _progress() as progress:
        summary = session.run(settings, options.keyword, options.junit, progress)
    if options.json:
        files.write_json(summary, options.json)
    if options.html:
        files.write_html(summary, options.html)
    terminal.show(summary, Console(highlight=False))
    return 1 if summary.failures else 0


def _progress() -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="compute-conformance", description=__doc__)
    add = parser.add_argument
    add(
        "--backend",
        default=os.environ.get(ENVIRONMENT_VARIABLE, "").strip() or DEFAULT_CONFIG,
        metavar="CONFIG",
        help="a name with its device and options, or an import path (default: %(default)s)",
    )
    add(
        "-k",
        dest="keyword",
        default="",
        metavar="EXPR",
        help="ops, families, dtypes or parts of case names, joined by and, or, not",
    )
    add("--require", type=_word, choices=REQUIREMENTS, help="fail if any of this is unsupported")
    add("--xfail", metavar="FILE", help="known failures, one name or pattern on each line")
    add(
        "--depth",
        type=_word,
        choices=list(map(str, Depth)),
        default="default",
        help="how much to try",
    )
    add("--json", type=Path, metavar="FILE", help="write every outcome as JSON")
    add("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    add("--html", type=Path, metavar="FILE", help="write a page with the map and accuracy plots")
    add(
        "--timeout",
        type=float,
        default=Settings.timeout,
        metavar="SECONDS",
        help="after this a case has hung (default: %(default)s)",
    )
    add("--jobs", "-j", type=int, metavar="N", help="worker processes (default: cores, up to 8)")
    return parser


def _word(text: str) -> str:
    return text.strip().lower()
