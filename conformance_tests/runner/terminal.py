"""The report for a terminal. A backend's text is never read as markup."""

import re
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from conformance_tests.runner.causes import Cause, reasons_for_gaps
from conformance_tests.runner.outcomes import printable
from conformance_tests.runner.summary import Counts, Summary
from conformance_tests.selection import Depth

MARKS = {"passed": ".", "failed": "F", "unsupported": "u", "partial": "p"}
_STYLES = {"passed": "green", "failed": "bold red", "unsupported": "yellow", "partial": "yellow"}
_SHORT = {"float8_e4m3fn": "e4", "float8_e5m2": "e5", "bfloat16": "bf", "bool": "b"}
_NAMED_OTHERS = 6
_NAMED_REASONS = 8


def show(summary: Summary, console: Console) -> None:
    """Prints the table, the failures, and the totals."""
    for line in _table(summary):
        console.print(line, soft_wrap=True)
    for cause in summary.causes:
        _show_cause(cause, console)
    console.print()
    for text in closing_lines(summary):
        console.print(Text(text), soft_wrap=True)
    style = "bold red" if summary.failures else "bold green"
    verdict = f"{printable(summary.settings.backend)}: {summary.verdict} ({summary.seconds:.0f} s)"
    console.print(Text(verdict, style), soft_wrap=True)


def closing_lines(summary: Summary) -> Iterator[str]:
    """Stale known failures, the commonest gaps, the totals and the coverage."""
    for entry, reason in summary.stale_entries.items():
        yield f"Stale xfail entry: {printable(entry)} {reason}"
    for reason, count in reasons_for_gaps(summary.outcomes).most_common(_NAMED_REASONS):
        yield f"{count} unsupported: {reason}"
    required = sum(x.required for x in summary.outcomes)
    notes = [f"{len(summary.known)} known"] * bool(summary.known)
    notes += [f"{required} unsupported but required"] * bool(required)
    yield f"Cases: {summary.counts}{''.join(f'; {note}' for note in notes)}"
    if summary.settings.depth is not Depth.FULL:
        yield f"At depth {summary.settings.depth}, these are a sample; depth full runs every case."
    for name, coverage in summary.coverage.items():
        yield f"Covered of the {name}{summary.scope}: {coverage}"


def short_name(dtype: str) -> str:
    """At most four characters: `f32`, `u8`, `c128`."""
    return _SHORT.get(dtype) or re.sub(r"(?<=.)[a-z]+", "", dtype)


def _table(summary: Summary) -> Iterator[Text]:
    width = max(map(len, summary.rows))
    labels = {dtype: f" {short_name(dtype)}" for dtype in summary.dtypes()}
    yield Text(f"{'':{width}}{''.join(labels.values())}  passed failed unsupported", "bold")
    for subject, cells in summary.rows.items():
        line = Text(f"{subject:{width}}")
        for dtype, label in labels.items():
            state = Counts.of(cells[dtype]).state if dtype in cells else ""
            line.append(f"{MARKS.get(state, ''):>{len(label)}}", _STYLES.get(state))
        total = Counts.of(x for cell in cells.values() for x in cell)
        yield line.append(f"  {total.passed:6} {total.failed:6} {total.unsupported:11}")
    legend = ". passed   F failed   u unsupported   p partly unsupported"
    short = [f"{short} {dtype}" for dtype, short in _SHORT.items() if dtype in labels]
    yield Text("   ".join([legend, *short]), "dim")


def _show_cause(cause: Cause, console: Console) -> None:
    first, *others = cause.outcomes
    console.print()
    count = f"{len(cause.outcomes)} case{'s' * bool(others)}"
    console.rule(Text(f"{cause.title} ({count})", "bold red"), align="left")
    console.print(Text(f"{first.name}\n{first.report}"), soft_wrap=True)
    if others:
        names = ", ".join(x.name for x in others[:_NAMED_OTHERS])
        more = f", and {len(others) - _NAMED_OTHERS} more" * (len(others) > _NAMED_OTHERS)
        console.print(Text(f"\nAlso: {names}{more}", "dim"), soft_wrap=True)
