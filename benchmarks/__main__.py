"""Runs the benchmarks, and prints each contender's time beside ours."""

import argparse
import json
import os
import platform
import sys
from pathlib import Path
from typing import Any

import jax

import compute_api as ca
from benchmarks import summary
from benchmarks.contenders import CHOICES, Selection
from benchmarks.running import GROUPS, LAZY, records
from xla_backend import XlaBackend

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def parse() -> tuple[argparse.Namespace, XlaBackend]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"any of {', '.join(GROUPS)}")
    add("--backend", default="xla", help="an XLA config (default: xla)")
    add("--turns", type=int, help="timings of each (default: 9 for ops and models, or else 21)")
    add("-k", action="append", default=[], metavar="TEXT", help="rows with this in their name")
    add(
        "--peers",
        type=lambda text: text.split(","),
        default=list(CHOICES),
        help=f"contenders beside ours in ops and models (default: {','.join(CHOICES)})",
    )
    add("--json", type=Path, metavar="FILE", help="write every figure here, after each row")
    add("--warm", action="store_true", help="check without timing, which fills inductor's cache")
    options = parser.parse_args()
    if unknown := set(options.names) - set(GROUPS):
        parser.error(f"unknown benchmark {', '.join(unknown)}; expected one of {', '.join(GROUPS)}")
    if unknown := set(options.peers) - set(CHOICES):
        parser.error(f"unknown peer {', '.join(unknown)}; expected any of {', '.join(CHOICES)}")
    if options.turns is not None and options.turns < 1:
        parser.error(f"--turns is {options.turns}; expected 1 or more")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json is in {options.json.parent}, which is not a folder")
    try:
        backend = ca.get_backend(options.backend)
    except ca.ConfigError as error:
        parser.error(str(error))
    if not isinstance(backend, XlaBackend):
        parser.error(f"--backend is {backend}; expected xla, with any device and options")
    return options, backend


def main() -> None:
    options, backend = parse()
    if backend.platform != "cpu":  # There JAX would round `float32` operands, and ours does not.
        jax.config.update("jax_default_matmul_precision", "highest")
    missing = {CHOICES[key].name: CHOICES[key].missing() for key in options.peers}
    selection = Selection([name for name, packages in missing.items() if not packages], options.k)
    run: dict[str, Any] = {
        "backend": options.backend,
        "jax": jax.__version__,
        "python": platform.python_version(),
        "cores": os.cpu_count(),
        "left_out": [
            f"{name} is left out: {packages[0]} is not installed"
            for name, packages in missing.items()
            if packages
        ],
        "rows": [],
    }
    print("{backend}, jax {jax}, Python {python}, {cores} cores".format(**run))
    limits = [f"{name} is set, and may slow a peer" for name in _THREAD_LIMITS if os.getenv(name)]
    print(*run["left_out"], *limits, sep="\n", end="\n" if run["left_out"] or limits else "")
    print("A ratio is that contender's time over the first one's.")
    for group in options.names or GROUPS:
        turns = 0 if options.warm else options.turns or (9 if group in LAZY else 21)
        for record in records(group, backend, options.backend, selection, turns):
            run["rows"].append(record)
            if options.json and not options.warm:
                options.json.write_text(json.dumps(run, indent=1))
    for line in summary.lines(run["rows"]):
        print(line)
    if not run["rows"]:
        sys.exit(f"no row has {' or '.join(map(repr, options.k))} in its name")
    sys.exit(any("error" in record for record in run["rows"]))


if __name__ == "__main__":
    main()
