"""The reports that are written to files. pytest itself writes JUnit."""

import dataclasses
import json
from pathlib import Path

import jinja2

from conformance_tests.runner import plots
from conformance_tests.runner.outcomes import printable
from conformance_tests.runner.summary import Counts, Summary
from conformance_tests.runner.terminal import MARKS, short_name


def write_json(summary: Summary, path: Path) -> None:
    """The totals, and every outcome."""
    report = {
        "backend": summary.settings.backend,
        "depth": summary.settings.depth.value,
        "verdict": summary.verdict,
        "seconds": round(summary.seconds, 1),
        "counts": summary.counts._asdict(),
        "coverage": {name: x._asdict() for name, x in summary.coverage.items()},
        "stale_xfail_entries": summary.stale_entries,
        "causes": [
            {"title": cause.title, "cases": [x.name for x in cause.outcomes]}
            for cause in summary.causes
        ],
        "cases": [dataclasses.asdict(x) for x in summary.outcomes],
    }
    path.write_text(json.dumps(report, indent=1), "utf-8")


def write_html(summary: Summary, path: Path) -> None:
    """One page that needs nothing else: no script, no font, no request."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda x: printable(x) if type(x) is str else x,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    cause_of = {x.name: i for i, cause in enumerate(summary.causes) for x in cause.outcomes}
    page = templates.get_template("report.html").render(
        summary=summary,
        count=Counts.of,
        marks=MARKS,
        short_name=short_name,
        cause_of=cause_of,
        plots=plots,
    )
    path.write_text(page, "utf-8")
