"""Turns the files that `python -m benchmarks --json` wrote into Markdown tables and charts."""

import argparse
import json
from pathlib import Path

from benchmarks import summary, tables


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument("run", type=Path, help="the run to show")
    parser.add_argument("beside", type=Path, nargs="?", help="a run on another version of JAX")
    parser.add_argument("--charts", type=Path, metavar="FOLDER", help="where to write them")
    options = parser.parse_args()
    runs = []
    for path in filter(None, (options.run, options.beside)):
        try:
            runs.append(json.loads(path.read_text()))
        except (OSError, ValueError) as error:
            parser.error(f"cannot read {path}: {error}")
    print(tables.markdown(runs))
    if options.charts:
        from benchmarks import chart

        for group in summary.COMPARED:
            chart.draw(runs, group, options.charts / f"speed-{group}.png")


if __name__ == "__main__":
    main()
