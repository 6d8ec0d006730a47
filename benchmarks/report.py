"""Turns the files that `python -m benchmarks --json` wrote into Markdown tables and a chart."""

import argparse
import json
from pathlib import Path

from benchmarks import tables


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument("run", type=Path, help="the run to show")
    parser.add_argument("beside", type=Path, nargs="?", help="a run on another version of JAX")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="an .svg or .png to write")
    options = parser.parse_args()
    runs = []
    for path in filter(None, (options.run, options.beside)):
        try:
            runs.append(json.loads(path.read_text()))
        except (OSError, ValueError) as error:
            parser.error(f"cannot read {path}: {error}")
    print(tables.markdown(runs))
    if options.chart:
        from benchmarks import chart

        chart.draw(runs, options.chart)


if __name__ == "__main__":
    main()
