"""Runs the benchmarks, and prints each contender's time beside ours."""

import argparse
import importlib
import platform

import jax

import compute_api as ca
from benchmarks.harness import measure

NAMES = ("model", "overhead", "jax_calls", "torch_calls", "guards", "donation", "reference")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--backend", default="xla", help="an XLA config (default: xla)")
    parser.add_argument("--turns", type=int, default=21, help="timings of each (default: 21)")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"unknown benchmark {', '.join(unknown)}; expected one of {', '.join(NAMES)}")
    if options.turns < 1:
        parser.error(f"--turns is {options.turns}; expected 1 or more")
    try:
        backend = ca.get_backend(options.backend)
    except ca.ConfigError as error:
        parser.error(str(error))
    if backend.name != "xla":
        parser.error(f"--backend is {backend}; expected xla, with any device and options")

    print(f"{backend}, jax {jax.__version__}, Python {platform.python_version()}")
    print("A ratio is that contender's time over the first one's.")
    for name in options.names or NAMES:
        for row in importlib.import_module(f"benchmarks.{name}").rows(backend):
            print(row.name)
            for contender, timing in measure(row, options.turns).items():
                scale, unit = (1e3, "ms") if timing.seconds >= 1e-3 else (1e6, "us")
                time = f"{timing.seconds * scale:8.2f} {unit}"
                print(f"  {contender:<28}{time} {timing.ratio:6.2f}x", flush=True)


if __name__ == "__main__":
    main()
