"""Tests a backend against the rules of every op.

Exit status: 0 conformant; 1 a wrong result, crash, hang or required gap; 2 bad usage, or a backend
that cannot load.
"""

import argparse
import math
import os
import secrets
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, ProgressColumn

import compute_api as ca
from compute_api.selection import DEFAULT_CONFIG, ENVIRONMENT_VARIABLE
from conformance_tests.runner import files, session, terminal
from conformance_tests.runner.outcomes import printable
from conformance_tests.runner.settings import REQUIREMENTS, Settings
from conformance_tests.selection import Depth

_INTERRUPTED = 130
_FOR_CASES = {"keyword": "-k"} | {
    name: f"--{name}"
    for name in ("require", "xfail", "depth", "json", "junit", "html", "jobs", "vectors")
}


def main(arguments: Sequence[str] | None = None) -> int:
    """The command `compute-conformance`."""
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.fuzz is None and options.seed is not None:
        parser.error("--seed is for --fuzz; the cases have seeds of their own")
    for name, flag in _FOR_CASES.items():
        if options.fuzz is not None and getattr(options, name):
            parser.error(f"{flag} is for the cases, and --fuzz runs random programs instead")
    sys.path.append(os.getcwd())  # For a backend that is a file here, and not yet a package.
    # The workers fill the cores, and the reference's BLAS threads would spin against each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("COMPUTE_CACHE", "off")  # The cases would push out the user's entries.
    is_narrowed = options.keyword.strip() or options.vectors is not None
    try:
        settings = Settings.checked(
            options.backend,
            options.require,
            options.xfail,
            options.timeout,
            options.jobs,
            options.depth or (Depth.FULL if is_narrowed else Depth.DEFAULT),
            options.vectors,
        )
        return (_run_cases if options.fuzz is None else _fuzz)(settings, options)
    except (ca.ConfigError, OSError) as error:
        print(f"{parser.prog}: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted", file=sys.stderr)
        return _INTERRUPTED


def _run_cases(settings: Settings, options: argparse.Namespace) -> int:
    for path in filter(None, (options.json, options.junit, options.html)):
        path.parent.mkdir(parents=True, exist_ok=True)
        # A bad path should not wait for the run, nor an old report outlast it.
        path.write_bytes(b"")
    with _progress(MofNCompleteColumn()) as progress:
        summary = session.run(settings, options.keyword, options.junit, progress)
    if options.json:
        files.write_json(summary, options.json)
    if options.html:
        files.write_html(summary, options.html)
    terminal.show(summary, Console(highlight=False))
    return 1 if summary.failures else 0


def _fuzz(settings: Settings, options: argparse.Namespace) -> int:
    from conformance_tests.fuzzing.campaign import fuzz  # Hypothesis is slow to import.

    if not 0 < options.fuzz < math.inf:
        raise ca.ConfigError(f"--fuzz is {options.fuzz}; expected a number of seconds above 0")
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    print(f"Fuzzing {printable(settings.backend)} with --seed {seed}", flush=True)
    with _progress() as progress:
        task, began = progress.add_task("starting", total=options.fuzz), time.monotonic()

        def show(count: int) -> None:
            seconds = time.monotonic() - began
            progress.update(task, completed=seconds, description=f"{count} programs")

        result = fuzz(
            settings.backend, options.fuzz, seed, timeout=settings.timeout, on_progress=show
        )
    if not result.programs:
        raise ca.ConfigError(f"no program ran on {settings.backend} in {options.fuzz:g} s")
    if result.finding:
        print(
            printable(f"\n{result.finding.message}\n\nTo reproduce:\n\n{result.finding.script}\n")
        )
    verdict = "the last one failed" if result.finding else "none failed"
    print(f"{result.programs} programs with {len(result.ops)} of {len(ca.OPS)} ops: {verdict}")
    return 1 if result.finding else 0


def _progress(*more_columns: ProgressColumn) -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), *more_columns)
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
        help="how much to try (default: full with -k, else default)",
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
    add("--vectors", metavar="DIR", help="run self-checking StableHLO files, and not the cases")
    add("--fuzz", type=float, metavar="SECONDS", help="run random programs, and not the cases")
    add("--seed", type=int, metavar="N", help="of the random programs (default: a new one)")
    return parser


def _word(text: str) -> str:
    return text.strip().lower()
